#include "backend/byte_lanes.h"
#include "ct.h"
#include "darkmatter/compress.h"
#include "darkmatter/z3.h"

#define TABLE_LEN ((size_t)32)
/* The most output bytes whose sums stay in registers. */
#define STRIP 4

/* Every vector holds one item in each byte lane. */
typedef struct {
  hx_u8v nibbles[2 * HX_DM_MAX_LEN];
  hx_z3 sums[HX_DM_PLANE_LEN];
  hx_u8v bytes[16];
} lanes;

static void load_nibbles(lanes *work, const uint8_t *bits, size_t stride, size_t blocks, size_t count) {
  for (size_t block = 0; block < blocks; block++) {
    hx_load_lanes(work->bytes, bits + block * HX_BLOCK_LEN, stride, count);
    for (size_t b = 0; b < 16; b++) {
      work->nibbles[32 * block + 2 * b] = work->bytes[b] & 15;
      work->nibbles[32 * block + 2 * b + 1] = work->bytes[b] >> 4;
    }
  }
}

/* Sets sums to B.nibbles - sums, for `width` bytes of output from byte `first`. */
HX_INLINE void accumulate(lanes *work, const uint8_t *tables, size_t groups, size_t first, size_t width) {
  hx_z3 sums[STRIP];
  HX_UNROLL for (size_t b = 0; b < width; b++) sums[b] = hx_z3_negate(work->sums[first + b]);
  for (size_t group = 0; group < groups; group++) {
    const hx_u8v nibble = work->nibbles[group];
    HX_UNROLL for (size_t b = 0; b < width; b++) {
      const uint8_t *table = tables + (group * HX_DM_PLANE_LEN + first + b) * TABLE_LEN;
      const hx_z3 term = {(hx_u32v)hx_shuffle_bytes(hx_load_table(table), nibble),
                          (hx_u32v)hx_shuffle_bytes(hx_load_table(table + 16), nibble)};
      sums[b] = hx_z3_add(sums[b], term);
    }
  }
  HX_UNROLL for (size_t b = 0; b < width; b++) work->sums[first + b] = sums[b];
}

/* An output is written as its first 16 bytes and its last 16, which overlap. */
static void store_sums(uint8_t *out, lanes *work, size_t count) {
  for (size_t first = 0; first + 16 <= HX_DM_OUTPUT_LEN; first += HX_DM_OUTPUT_LEN - 16) {
    for (size_t b = first; b < HX_DM_PLANE_LEN; b++) work->bytes[b - first] = (hx_u8v)hx_z3_one(work->sums[b]);
    for (size_t b = HX_DM_PLANE_LEN; b < first + 16; b++)
      work->bytes[b - first] = (hx_u8v)work->sums[b - HX_DM_PLANE_LEN].two;
    hx_store_lanes(out + first, HX_DM_OUTPUT_LEN, count, work->bytes);
  }
}

void hx_dm_compress_lookup(uint8_t *out, const uint8_t *tables, const uint8_t *z, size_t planes, size_t blocks,
                           size_t count) {
  const size_t len = HX_DM_LEN(1, blocks), stride = planes * len;
  lanes work;
  for (size_t i = 0; i < count; i += HX_VECTOR_LEN) {
    memset(work.sums, 0, sizeof work.sums);
    /* B.z is B times the plane of ones, less B times the plane of twos. */
    for (size_t plane = planes; plane-- > 0;) {
      load_nibbles(&work, z + i * stride + plane * len, stride, blocks, count - i);
      size_t first = 0;
      for (; first + STRIP <= HX_DM_PLANE_LEN; first += STRIP) accumulate(&work, tables, 2 * len, first, STRIP);
      accumulate(&work, tables, 2 * len, first, HX_DM_PLANE_LEN % STRIP);
    }
    store_sums(out + i * HX_DM_OUTPUT_LEN, &work, count - i);
  }
  hx_wipe(&work, sizeof work);
}
