#include "extension/check.h"
#include "backend/clmul.h"
#include "backend/ordered.h"
#include "ct.h"
#include "extension/field.h"
#include "extension/masked.h"

#if defined(HX_HARDWARE_CRYPTO)

enum { AHEAD = 4096 };

/* Each block's low half XOR its high half, in its low half. */
HX_INLINE hx_u64v add_halves(hx_u64v v) { return v ^ hx_half_down(v); }

/* Karatsuba's three products. `halves` has add_halves of the weights, which every column shares. */
HX_INLINE void add_product(hx_products *sum, hx_u64v blocks, hx_u64v weights, hx_u64v halves, int wide) {
  sum->low ^= hx_clmul_low_low(blocks, weights, wide);
  sum->high ^= hx_clmul_high_high(blocks, weights, wide);
  sum->middle ^= hx_clmul_low_low(add_halves(blocks), halves, wide);
}

HX_INLINE hx_block hash_column(const uint8_t *column, const uint8_t *weights, const hx_u64v *halves, size_t len,
                               int wide) {
  hx_products sum = {0};
  size_t at = 0;
  for (; at + HX_VECTOR_LEN <= len; at += HX_VECTOR_LEN) {
    __builtin_prefetch(column + at + AHEAD);
    add_product(&sum, (hx_u64v)hx_load_vector(column + at), (hx_u64v)hx_load_vector(weights + at), *halves++, wide);
  }
  sum.middle ^= sum.low ^ sum.high;
  for (; at < len; at += HX_BLOCK_LEN) {
    const hx_u64v alone = hx_join_blocks(hx_load_block(weights + at), (hx_block){0, 0});
    hx_clmul_add(&sum, hx_repeat_block(hx_load_block(column + at)), alone, wide);
  }
  return hx_field_reduce(&sum, wide) ^ hx_load_block(column + len);
}

void hx_ext_hash_columns(uint8_t *hashes, const uint8_t *matrix, const uint8_t *weights, size_t columns,
                         size_t blocks) {
  const size_t len = (blocks - 1) * HX_BLOCK_LEN;
  const int wide = hx_clmul_is_wide();
  hx_u64v halves[HX_EXT_MAX_BLOCKS / HX_BLOCK_LANES];
  for (size_t i = 0; i < len / HX_VECTOR_LEN; i++)
    halves[i] = add_halves((hx_u64v)hx_load_vector(weights + i * HX_VECTOR_LEN));
  for (size_t j = 0; j < columns; j++, matrix += HX_EXT_COLUMN_LEN(blocks)) {
    const hx_block hash =
        wide ? hash_column(matrix, weights, halves, len, 1) : hash_column(matrix, weights, halves, len, 0);
    hx_store_block(hashes + j * HX_BLOCK_LEN, hash);
  }
}

#else

/* Without a carry-less multiply, this uses that the weights are public. The hash is the sum over i of X^i times the XOR
 * of the blocks whose weight has bit i. A table of the 16 XORs of each four blocks, a quad, gives those by look-ups at
 * public addresses. Several columns go together, and share the work of finding each address. */
enum { TOGETHER = 4, QUADS = 16, STEP = 2, MAX_QUADS = (HX_EXT_MAX_BLOCKS - 1) / 4 };
_Static_assert((HX_EXT_MAX_BLOCKS - 1) % (4 * STEP) == 0, "the quads are padded to whole steps");

typedef struct {
  hx_plane of[TOGETHER];
} bundle;

typedef struct {
  hx_plane tables[QUADS][TOGETHER][16];
  bundle sums[128]; /* That of X^(8 * byte + bit) is at 16 * bit + byte. */
} workspace;

HX_INLINE bundle add(bundle a, const bundle *b) {
  HX_UNROLL for (size_t c = 0; c < TOGETHER; c++) a.of[c] ^= b->of[c];
  return a;
}

/* A quad's table, of which only the first `used` blocks exist. */
HX_INLINE void tabulate(hx_plane table[TOGETHER][16], const uint8_t *const columns[TOGETHER], size_t quad,
                        size_t used) {
  HX_UNROLL for (size_t c = 0; c < TOGETHER; c++) {
    hx_plane blocks[4] = {0};
    HX_UNROLL for (size_t a = 0; a < 4; a++) {
      if (a < used) blocks[a] = hx_load_plane(columns[c] + (4 * quad + a) * HX_BLOCK_LEN);
    }
    hx_plane sum = {0};
    HX_UNROLL for (unsigned step = 1; step <= 16; step++) {
      sum ^= blocks[step == 16 ? 3 : __builtin_ctz(step)];
      table[c][step == 16 ? 0 : step ^ step >> 1] = sum; /* A Gray code. */
    }
  }
}

/* Adds an entry from each of STEP quads' tables. */
HX_INLINE bundle look_up(bundle sum, const void *tables, const uint8_t *offsets) {
  HX_UNROLL for (size_t q = 0; q < STEP; q++) {
    const hx_plane *entry = (const hx_plane *)((const uint8_t *)tables + offsets[q * 128]);
    HX_UNROLL for (size_t c = 0; c < TOGETHER; c++) sum.of[c] = hx_settled(sum.of[c] ^ entry[(q * TOGETHER + c) * 16]);
  }
  return sum;
}

static bundle weigh(workspace *w, const uint8_t *const columns[TOGETHER], const uint8_t *offsets, size_t weighted) {
  memset(w->sums, 0, sizeof w->sums);
  for (size_t first = 0; 4 * first < weighted; first += QUADS) {
    const size_t quads = hx_min(QUADS, (weighted + 4 * STEP - 1) / (4 * STEP) * STEP - first);
    for (size_t q = 0; q < quads; q++)
      tabulate(w->tables[q], columns, first + q, weighted - hx_min(weighted, 4 * (first + q)));
    for (size_t i = 0; i < 128; i++) {
      bundle sum = w->sums[i];
      for (size_t q = 0; q < quads; q += STEP) sum = look_up(sum, w->tables[q], offsets + (first + q) * 128 + i);
      w->sums[i] = sum;
    }
  }
  bundle hash = {0};
  for (size_t i = 128; i-- > 0;) {
    HX_UNROLL for (size_t c = 0; c < TOGETHER; c++) hash.of[c] = hx_field_times_x(hash.of[c]);
    hash = add(hash, &w->sums[i % 8 * 16 + i / 8]);
  }
  return hash;
}

void hx_ext_hash_columns(uint8_t *hashes, const uint8_t *matrix, const uint8_t *weights, size_t columns,
                         size_t blocks) {
  const size_t weighted = blocks - 1;
  hx_plane offsets[MAX_QUADS][8] = {0}; /* A byte for each sum: where its entry starts in the quad's table. */
  for (size_t a = 0; a < weighted; a++) {
    const hx_plane weight = hx_load_plane(weights + a * HX_BLOCK_LEN);
    for (unsigned bit = 0; bit < 8; bit++) offsets[a / 4][bit] |= (weight >> bit & 0x01010101) << (unsigned)(4 + a % 4);
  }
  workspace w;
  for (size_t j = 0; j < columns; j += TOGETHER) {
    const uint8_t *from[TOGETHER];
    for (size_t c = 0; c < TOGETHER; c++) from[c] = matrix + hx_min(j + c, columns - 1) * HX_EXT_COLUMN_LEN(blocks);
    const bundle hash = weigh(&w, from, (const uint8_t *)offsets, weighted);
    for (size_t c = 0; c < hx_min(TOGETHER, columns - j); c++)
      hx_store_plane(hashes + (j + c) * HX_BLOCK_LEN, hash.of[c] ^ hx_load_plane(from[c] + weighted * HX_BLOCK_LEN));
  }
  hx_wipe(&w, sizeof w);
}

#endif

void hx_ext_remove_choices(uint8_t *hashes, const uint8_t *claimed, const uint8_t *delta, const uint8_t *code,
                           size_t bits, size_t bands) {
  for (size_t j = 0; j < bands * 128; j++) {
    const uint32_t mask = hx_mask_bit(delta, j);
    for (size_t bit = 0; bit < bits; bit++)
      if (hx_ext_code_bit(code, bands, bit, j))
        hx_xor_if(hashes + j * HX_BLOCK_LEN, mask, claimed + bit * HX_BLOCK_LEN, HX_BLOCK_LEN);
  }
}

int hx_ext_compare(const uint8_t *a, const uint8_t *b, size_t len) {
  uint32_t same = hx_mask_same(a, b, len);
  HX_DECLASSIFY(&same, sizeof same, "the protocol goes on or stops");
  return same ? HX_OK : HX_INVALID;
}
