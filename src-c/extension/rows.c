#include "extension/rows.h"
#include "aes/ring.h"
#include "aes/sliced.h"
#include "backend/clmul.h"
#include "ct.h"

/* A tile is 128 rows of one band in each lane of a vector. Its planes are as in aes/sliced.h, eight rows a group. */
enum { TILE_GROUPS = 16, TILE_ROWS = 128 * HX_BLOCK_LANES };

typedef struct {
  hx_u32v planes[TILE_GROUPS][8];
  hx_block rows[TILE_ROWS];
#if !defined(HX_HARDWARE_CRYPTO)
  hx_plane mixed[TILE_GROUPS][8];
#endif
} tile;

/* Each round rotates the eight bits of a byte's address by one, so four exchange its vector and its place. */
HX_INLINE void interleave(hx_u8v v[16]) {
  hx_u8v next[16];
  HX_UNROLL for (int i = 0; i < 16; i++) next[i] = hx_interleave_bytes(v[i / 2], v[i / 2 + 8], i % 2);
  HX_UNROLL for (int i = 0; i < 16; i++) v[i] = next[i];
}

/* The first half of the transpose moves whole bytes, and leaves the planes of the tile that starts at `row`. */
static void gather(tile *t, const uint8_t *band, size_t stride, size_t row) {
  /* The processor cannot foresee a walk down 128 columns, so each tile asks for its share of the next lines. */
  enum { LINE_ROWS = 512, SHARE = 128 * TILE_ROWS / LINE_ROWS };
  const uint8_t *lines = band + row % LINE_ROWS / TILE_ROWS * SHARE * stride + (row / LINE_ROWS + 1) * (LINE_ROWS / 8);
  for (size_t i = 0; i < SHARE; i++) __builtin_prefetch(lines + i * stride);
  for (size_t bit = 0; bit < 8; bit++) {
    hx_u8v v[16];
    HX_UNROLL for (size_t i = 0; i < 16; i++) v[i] = hx_load_vector(band + (8 * i + bit) * stride + row / 8);
    HX_UNROLL for (int round = 0; round < 4; round++) interleave(v);
    HX_UNROLL for (size_t g = 0; g < TILE_GROUPS; g++) t->planes[g][bit] = (hx_u32v)v[g];
  }
}

/* The second half turns them into rows, each XOR `shift`. */
static void unslice(uint8_t *rows, const tile *t, hx_block shift) {
  for (size_t g = 0; g < TILE_GROUPS; g++, rows += 8 * HX_BLOCK_LEN) {
    /* These are the lines that the next tile will write. */
    HX_UNROLL for (size_t i = 0; i < 2 * HX_BLOCK_LANES; i++)
        __builtin_prefetch(rows + (TILE_ROWS + i / 2 * 128) * HX_BLOCK_LEN + i % 2 * 64);
    hx_u32v q[8];
    HX_UNROLL for (size_t i = 0; i < 8; i++) q[i] = t->planes[g][i];
    hx_slice(q);
    HX_UNROLL for (size_t i = 0; i < 8; i++) q[i] ^= (hx_u32v)hx_repeat_block(shift);
    HX_UNROLL for (size_t lane = 0; lane < HX_BLOCK_LANES; lane++) {
      HX_UNROLL for (size_t i = 0; i < 8; i++)
          hx_store_block(rows + (128 * lane + i) * HX_BLOCK_LEN, hx_block_at((hx_u64v)q[i], lane));
    }
  }
}

void hx_ext_rows(uint8_t *rows, const uint8_t *matrix, const uint8_t *offset, size_t bands, size_t spare,
                 size_t count) {
  const size_t stride = HX_EXT_COLUMN_LEN((count + 127) / 128 + spare), step = bands * HX_BLOCK_LEN;
  tile t;
  for (size_t band = 0; band < bands; band++, matrix += 128 * stride, rows += HX_BLOCK_LEN) {
    const hx_block shift = hx_load_block(offset + band * HX_BLOCK_LEN);
    for (size_t row = 0; row < count; row += TILE_ROWS) {
      gather(&t, matrix, stride, row);
      if (bands == 1 && count - row >= TILE_ROWS) {
        unslice(rows + row * step, &t, shift);
        continue;
      }
      unslice((uint8_t *)t.rows, &t, shift);
      for (size_t i = 0; i < hx_min(TILE_ROWS, count - row); i++) hx_store_block(rows + (row + i) * step, t.rows[i]);
    }
  }
  hx_wipe(&t, sizeof t);
}

/* A tile is hashed in the form that the back end's AES works on: `enter` brings it there, and `shift` XORs a block into
 * each of its rows. */
#if defined(HX_HARDWARE_CRYPTO)

HX_INLINE void enter(tile *t) { unslice((uint8_t *)t->rows, t, (hx_block){0, 0}); }

HX_INLINE void shift(tile *t, hx_block block) {
  for (size_t i = 0; i < TILE_ROWS; i += HX_BLOCK_LANES)
    hx_store_vector(t->rows + i, hx_load_vector(t->rows + i) ^ (hx_u8v)hx_repeat_block(block));
}

HX_INLINE void hash_tile(uint8_t *out, tile *t, const hx_aes_key *pi, size_t tweaked, uint64_t tweak, size_t count) {
  hx_hash_blocks(out, tweaked ? HX_HASH_TMMO : HX_HASH_MMO, pi, tweak, (const uint8_t *)t->rows, count);
}

#else

HX_INLINE void enter(tile *t) { (void)t; }

HX_INLINE void shift(tile *t, hx_block block) {
  hx_plane q[8];
  hx_spread(q, (hx_plane)block);
  for (size_t g = 0; g < TILE_GROUPS; g++) {
    HX_UNROLL for (int b = 0; b < 8; b++) t->planes[g][b] ^= q[b];
  }
}

/* Encrypts states that already have the first round key. */
HX_INLINE void encrypt_whitened(hx_plane (*states)[8], const hx_aes_key *pi, size_t groups) {
  hx_sliced_substitute(states, groups);
  hx_sliced_finish(states, pi, 1, groups);
}

static void hash_tile(uint8_t *out, tile *t, const hx_aes_key *pi, size_t tweaked, uint64_t tweak, size_t count) {
  const size_t groups = (count + 7) / 8;
  const hx_plane *restrict whitening = hx_round_key(pi, 0);
  hx_plane(*fed)[8] = tweaked ? (hx_plane(*)[8])t->rows : t->planes;
  if (tweaked) {
    for (size_t g = 0; g < groups; g++) {
      HX_UNROLL for (int b = 0; b < 8; b++) fed[g][b] = t->planes[g][b] ^ whitening[b];
    }
    encrypt_whitened(fed, pi, groups);
  }
  for (size_t g = 0; g < groups; g++) {
    hx_plane tweaks[8] = {0};
    if (tweaked) hx_spread_counter(tweaks, (hx_plane)(hx_block){tweak + 8 * g, 0}, (hx_plane){1, 0, 0, 0});
    HX_UNROLL for (int b = 0; b < 8; b++) t->mixed[g][b] = fed[g][b] ^ tweaks[b] ^ whitening[b];
  }
  encrypt_whitened(t->mixed, pi, groups);
  uint8_t *whole = count % 8 == 0 ? out : (uint8_t *)t->mixed;
  for (size_t g = 0; g < groups; g++) {
    hx_plane q[8];
    HX_UNROLL for (int b = 0; b < 8; b++) q[b] = t->mixed[g][b] ^ fed[g][b];
    hx_slice(q);
    HX_UNROLL for (size_t i = 0; i < 8; i++) hx_store_plane(whole + (8 * g + i) * HX_BLOCK_LEN, q[i]);
  }
  if (whole != out) memcpy(out, whole, count * HX_BLOCK_LEN);
}

#endif

void hx_ext_hash_rows(uint8_t *hashes, uint8_t *others, const uint8_t *matrix, const uint8_t *delta,
                      const uint8_t *keys, uint64_t first_key, size_t tweaked, size_t paired, size_t before,
                      size_t after, size_t count) {
  const size_t stride = HX_EXT_COLUMN_LEN(8 * before + (count + 127) / 128 + after);
  matrix += before * (HX_EXT_ROWS_PER_KEY / 8);
  hx_aes_ring ring;
  hx_aes_ring_start(&ring, keys, (count - 1) / HX_EXT_ROWS_PER_KEY + 1);
  const hx_aes_key *pi = NULL;
  tile t;
  for (size_t row = 0; row < count; row += TILE_ROWS) {
    const size_t rows = hx_min(TILE_ROWS, count - row);
    const uint64_t tweak = first_key * HX_EXT_ROWS_PER_KEY + row;
    if (row % HX_EXT_ROWS_PER_KEY == 0) pi = hx_aes_ring_key(&ring, row / HX_EXT_ROWS_PER_KEY);
    gather(&t, matrix, stride, row);
    enter(&t);
    hash_tile(hashes + row * HX_BLOCK_LEN, &t, pi, tweaked, tweak, rows);
    if (!paired) continue;
    shift(&t, hx_load_block(delta));
    hash_tile(others + row * HX_BLOCK_LEN, &t, pi, tweaked, tweak, rows);
  }
  hx_wipe(&t, sizeof t);
}
