#include "extension/rows.h"
#include "aes/sliced.h"
#include "ct.h"
#include "extension/masked.h"
#include "keccak/batch.h"

/* 128 rows of one band, as 16 groups of eight. A group is either eight blocks or their planes, as in aes/sliced.h. */
enum { TILE_ROWS = 128, TILE_GROUPS = 16 };
typedef hx_plane tile[TILE_GROUPS][8];

typedef uint8_t bytes __attribute__((vector_size(HX_BLOCK_LEN)));

/* Each round rotates the eight bits of a byte's address by one, so four exchange its vector and its place. */
HX_INLINE void interleave(bytes v[16]) {
  bytes next[16];
  HX_UNROLL for (int i = 0; i < 8; i++) {
    next[2 * i] = __builtin_shufflevector(v[i], v[i + 8], 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    next[2 * i + 1] =
        __builtin_shufflevector(v[i], v[i + 8], 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  }
  HX_UNROLL for (int i = 0; i < 16; i++) v[i] = next[i];
}

/* The first half of the transpose, which moves only whole bytes. It leaves planes, which hx_slice turns into rows. */
static void gather(tile planes, const uint8_t *columns, size_t stride) {
  for (size_t bit = 0; bit < 8; bit++) {
    bytes v[16];
    HX_UNROLL for (size_t i = 0; i < 16; i++) v[i] = (bytes)hx_load_plane(columns + (8 * i + bit) * stride);
    HX_UNROLL for (int round = 0; round < 4; round++) interleave(v);
    HX_UNROLL for (size_t g = 0; g < TILE_GROUPS; g++) planes[g][bit] = (hx_plane)v[g];
  }
}

static void unslice(tile t) {
  for (size_t g = 0; g < TILE_GROUPS; g++) {
    hx_plane q[8];
    HX_UNROLL for (int i = 0; i < 8; i++) q[i] = t[g][i];
    hx_slice(q);
    HX_UNROLL for (int i = 0; i < 8; i++) t[g][i] = q[i];
  }
}

/* The processor does not foresee a walk down 128 columns at once. Each tile asks for a quarter of the next lines. */
HX_INLINE void prefetch(const uint8_t *band, size_t stride, size_t block) {
  const uint8_t *line = band + block % 4 * 32 * stride + (block / 4 + 1) * 64;
  for (size_t i = 0; i < 32; i++) __builtin_prefetch(line + i * stride);
}

void hx_ext_rows(uint8_t *rows, const uint8_t *matrix, const uint8_t *offset, size_t bands, size_t spare,
                 size_t count) {
  const size_t blocks = (count + 127) / 128, stride = HX_EXT_COLUMN_LEN(blocks + spare);
  tile t;
  for (size_t band = 0; band < bands; band++, matrix += 128 * stride) {
    const hx_plane shift = hx_load_plane(offset + band * HX_BLOCK_LEN);
    for (size_t block = 0; block < blocks; block++) {
      prefetch(matrix, stride, block);
      gather(t, matrix + block * HX_BLOCK_LEN, stride);
      unslice(t);
      for (size_t i = 0, row = block * TILE_ROWS; i < TILE_ROWS && row < count; i++, row++)
        hx_store_plane(rows + (row * bands + band) * HX_BLOCK_LEN, t[i / 8][i % 8] ^ shift);
    }
  }
  hx_wipe(t, sizeof t);
}

/* A tile is hashed in the form that the back end's AES works on. `enter` brings planes to that form. */
#if defined(HX_BACKEND_X86)

HX_INLINE void enter(tile t) { unslice(t); }

HX_INLINE void repeat(hx_plane group[8], hx_plane block) {
  for (int i = 0; i < 8; i++) group[i] = block;
}

HX_INLINE void hash_tile(uint8_t *out, tile t, const hx_aes_key *pi, size_t tweaked, uint64_t tweak, size_t count) {
  hx_hash_blocks(out, tweaked ? HX_HASH_TMMO : HX_HASH_MMO, pi, tweak, (const uint8_t *)t, count);
}

#else

HX_INLINE void enter(tile t) { (void)t; }

HX_INLINE void repeat(hx_plane group[8], hx_plane block) { hx_spread(group, block); }

static void hash_tile(uint8_t *out, tile t, const hx_aes_key *pi, size_t tweaked, uint64_t tweak, size_t count) {
  const size_t groups = (count + 7) / 8;
  tile fed, mixed;
  memcpy(fed, t, sizeof fed);
  if (tweaked) hx_aes_encrypt_sliced(fed, pi, groups);
  for (size_t g = 0; g < groups; g++) {
    hx_plane tweaks[8] = {0};
    if (tweaked) hx_spread_counter(tweaks, (hx_plane)(hx_block){tweak + 8 * g, 0}, (hx_plane){1, 0, 0, 0});
    HX_UNROLL for (int b = 0; b < 8; b++) mixed[g][b] = fed[g][b] ^ tweaks[b];
  }
  hx_aes_encrypt_sliced(mixed, pi, groups);
  for (size_t g = 0; g < groups; g++) {
    HX_UNROLL for (int b = 0; b < 8; b++) mixed[g][b] ^= fed[g][b];
    hx_slice_group(mixed[g], mixed[g]);
  }
  memcpy(out, mixed, count * HX_BLOCK_LEN);
  hx_wipe(fed, sizeof fed);
  hx_wipe(mixed, sizeof mixed);
}

#endif

void hx_ext_hash_rows(uint8_t *hashes, uint8_t *others, const uint8_t *matrix, const uint8_t *delta,
                      const uint8_t *keys, uint64_t first_key, size_t tweaked, size_t paired, size_t spare,
                      size_t count) {
  const size_t stride = HX_EXT_COLUMN_LEN((count + 127) / 128 + spare);
  hx_aes_key pi;
  hx_plane shift[8] = {0};
  _Alignas(HX_VECTOR_LEN) tile t;
  if (paired) repeat(shift, hx_load_plane(delta));
  for (size_t row = 0; row < count; row += TILE_ROWS) {
    const size_t rows = hx_min(TILE_ROWS, count - row);
    const uint64_t tweak = first_key * HX_EXT_ROWS_PER_KEY + row;
    if (row % HX_EXT_ROWS_PER_KEY == 0)
      hx_aes_expand(&pi, keys + row / HX_EXT_ROWS_PER_KEY * HX_BLOCK_LEN, HX_BLOCK_LEN);
    prefetch(matrix, stride, row / TILE_ROWS);
    gather(t, matrix + row / 8, stride);
    enter(t);
    hash_tile(hashes + row * HX_BLOCK_LEN, t, &pi, tweaked, tweak, rows);
    if (!paired) continue;
    for (size_t g = 0; g < TILE_GROUPS; g++)
      hx_xor_bytes((uint8_t *)t[g], (const uint8_t *)t[g], (const uint8_t *)shift, sizeof shift);
    hash_tile(others + row * HX_BLOCK_LEN, t, &pi, tweaked, tweak, rows);
  }
  hx_wipe(t, sizeof t);
  hx_wipe(shift, sizeof shift);
}

void hx_ext_shift_rows(uint8_t *out, const uint8_t *rows, const uint8_t *choices, const uint8_t *delta,
                       const uint8_t *code, size_t bits, size_t bands, size_t count) {
  for (size_t i = 0; i < count; i++, choices += (bits + 7) / 8) {
    hx_plane word[HX_EXT_MAX_BANDS] = {0};
    for (size_t bit = 0; bit < bits; bit++) {
      const uint32_t mask = hx_mask_bit(choices, bit);
      HX_UNROLL for (size_t band = 0; band < HX_EXT_MAX_BANDS; band++) {
        if (band < bands) word[band] ^= hx_load_plane(code + (bit * bands + band) * HX_BLOCK_LEN) & mask;
      }
    }
    HX_UNROLL for (size_t band = 0; band < HX_EXT_MAX_BANDS; band++) {
      if (band >= bands) continue;
      const size_t at = (i * bands + band) * HX_BLOCK_LEN;
      hx_store_plane(out + at, hx_load_plane(rows + at) ^ (word[band] & hx_load_plane(delta + band * HX_BLOCK_LEN)));
    }
  }
}

void hx_ext_oracle(uint8_t *out, size_t out_len, const uint8_t *prefix, size_t prefix_len, uint64_t first,
                   const uint8_t *items, size_t bands, size_t count) {
  const size_t item_len = bands * HX_BLOCK_LEN;
  hx_sponge shared;
  hx_sponges sponges;
  hx_sponge_start(&shared, HX_SHAKE256_RATE);
  hx_sponge_absorb(&shared, prefix, prefix_len);
  for (size_t i = 0; i < count; i += HX_SPONGE_LANES) {
    hx_sponges_fork(&sponges, &shared, count - i);
    hx_sponges_absorb_counter(&sponges, first + i, 1);
    hx_sponges_absorb_field(&sponges, items + i * item_len, item_len, item_len);
    hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
    hx_sponges_squeeze(out + i * out_len, out_len, &sponges, out_len);
  }
  hx_wipe(&sponges, sizeof sponges);
}
