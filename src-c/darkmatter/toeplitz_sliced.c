/* Toeplitz products on bit slices: a vector holds the same bit of 128 items. Shifts are then free, so Karatsuba's
 * split, which trades a product for additions, pays all the way down to a few bits. */
#include "darkmatter/toeplitz.h"

#if !defined(HX_HARDWARE_CRYPTO)
#include "backend/byte_lanes.h"
#include "ct.h"

typedef hx_u32v slice;
_Static_assert(8 * sizeof(slice) == HX_DM_SLICED_ITEMS, "an item in each bit");

typedef struct {
  slice key[2 * HX_DM_MAX_BITS];
  slice x[HX_DM_MAX_BITS];
  slice w[HX_DM_MAX_BITS];
  slice scratch[4 * HX_DM_MAX_BITS];
  hx_u8v bytes[8][16]; /* [item / 16][byte], with an item in each lane. */
} slices;

/* Transposes the 8 by 8 bits in each byte lane. */
HX_INLINE void transpose_bits(slice rows[8]) {
  HX_UNROLL for (int by = 1; by < 8; by *= 2) {
    const uint32_t mask = UINT32_MAX / ((1U << by) + 1);
    HX_UNROLL for (int i = 0; i < 8; i++) {
      if (i & by) continue;
      const slice difference = (rows[i] >> by ^ rows[i + by]) & mask;
      rows[i] ^= difference << by;
      rows[i + by] ^= difference;
    }
  }
}

/* Slices `blocks` blocks of each item. Lanes from count on repeat the last item. */
static void load_slices(slice *out, slices *work, const uint8_t *items, size_t stride, size_t blocks, size_t count) {
  for (; blocks > 0; blocks--, items += HX_BLOCK_LEN) {
    for (size_t g = 0; g < 8; g++) {
      const size_t first = hx_min(16 * g, count - 1);
      hx_load_lanes(work->bytes[g], items + first * stride, stride, count - first);
    }
    for (size_t b = 0; b < 16; b++, out += 8) {
      slice rows[8];
      HX_UNROLL for (size_t g = 0; g < 8; g++) rows[g] = (slice)work->bytes[g][b];
      transpose_bits(rows);
      HX_UNROLL for (size_t bit = 0; bit < 8; bit++) out[bit] = rows[bit];
    }
  }
}

/* XORs the slices of w into the first `count` items. */
static void add_slices(uint8_t *items, slices *work, size_t blocks, size_t count) {
  const size_t stride = HX_DM_LEN(1, blocks);
  for (const slice *in = work->w; blocks > 0; blocks--, items += HX_BLOCK_LEN) {
    for (size_t b = 0; b < 16; b++, in += 8) {
      slice rows[8];
      HX_UNROLL for (size_t bit = 0; bit < 8; bit++) rows[bit] = in[bit];
      transpose_bits(rows);
      HX_UNROLL for (size_t g = 0; g < 8; g++) work->bytes[g][b] = (hx_u8v)rows[g];
    }
    for (size_t g = 0; g < 8; g++) hx_transpose_lanes(work->bytes[g]);
    for (size_t i = 0; i < count; i++)
      hx_store_vector(items + i * stride, hx_load_vector(items + i * stride) ^ work->bytes[i / 16][i % 16]);
  }
}

HX_INLINE void schoolbook(slice *restrict w, const slice *restrict key, const slice *restrict x, size_t n) {
  HX_UNROLL for (size_t i = 0; i < n; i++) {
    slice sum = {0};
    HX_UNROLL for (size_t j = 0; j < n; j++) sum ^= key[n + i - j] & x[j];
    w[i] = sum;
  }
}

typedef void product(slice *w, const slice *key, const slice *x, size_t n, slice *scratch);

/* In halves, T(k) has the rows (M, A) and (C, M), and the product is (M(x0 + x1) + (A + M)x1, M(x0 + x1) + (C + M)x0).
 * The keys of A + M and C + M overlap. Takes 2n slices of scratch, and passes on the rest. */
HX_INLINE void karatsuba(slice *w, const slice *key, const slice *x, size_t n, slice *scratch, product *half) {
  const size_t h = n / 2;
  slice *common = scratch, *sums = scratch + h;
  for (size_t i = 0; i < h; i++) sums[i] = x[i] ^ x[h + i];
  half(common, key + h, sums, h, scratch + 2 * n);
  for (size_t i = 0; i < 3 * h; i++) sums[i] = key[i] ^ key[h + i];
  half(w, sums, x + h, h, scratch + 2 * n);
  half(w + h, sums + h, x, h, scratch + 2 * n);
  for (size_t i = 0; i < h; i++) {
    w[i] ^= common[i];
    w[h + i] ^= common[i];
  }
}

/* Halving 256 ends at 8, and halving 384 at 6. */
static void smallest(slice *w, const slice *key, const slice *x, size_t n, __attribute__((unused)) slice *scratch) {
  if (n == 8)
    schoolbook(w, key, x, 8);
  else
    schoolbook(w, key, x, 6);
}

/* The last split does the most additions, so its loops are given fixed lengths. */
// NOLINTNEXTLINE(misc-no-recursion): six levels at most.
static void multiply(slice *w, const slice *key, const slice *x, size_t n, slice *scratch) {
  if (n == 16)
    karatsuba(w, key, x, 16, scratch, smallest);
  else if (n == 12)
    karatsuba(w, key, x, 12, scratch, smallest);
  else
    karatsuba(w, key, x, n, scratch, multiply);
}

void hx_dm_toeplitz_sliced(uint8_t *w, const uint8_t *keys, size_t key_stride, const uint8_t *x, size_t blocks,
                           size_t count) {
  const size_t len = HX_DM_LEN(1, blocks);
  slices work;
  for (size_t i = 0; i < count; i += HX_DM_SLICED_ITEMS) {
    const size_t items = hx_min(count - i, HX_DM_SLICED_ITEMS);
    if (i == 0 || key_stride > 0) load_slices(work.key, &work, keys + i * key_stride, key_stride, 2 * blocks, items);
    load_slices(work.x, &work, x + i * len, len, blocks, items);
    multiply(work.w, work.key, work.x, 8 * len, work.scratch);
    add_slices(w + i * len, &work, blocks, items);
  }
  hx_wipe(&work, sizeof work);
}

#endif
