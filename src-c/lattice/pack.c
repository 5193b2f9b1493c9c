/* Packing multiplies y_0 by P modulo 2^48, with the same dot products of 16-bit limbs as the scan.
 *
 * With y = y0 + 2^16 y1 + 2^32 y2 and an entry p0 + 2^16 p1, the product is
 *
 *   y0 p0 + 2^16 (y1 p0 + y0 p1) + 2^32 (y2 p0 + y1 p1)
 *
 * The last two sums may wrap at 32 bits. The first may not, so there y0 is cut again, into two bytes. */
#include "backend/pairs.h"
#include "lattice/answer.h"
#include "lattice/fft.h"

#define D ((size_t)HX_LATTICE_DEGREE)
#define PANEL HX_LATTICE_PANEL_COLUMNS
#define LANES (HX_VECTOR_LEN / sizeof(uint32_t))
#define LINE_LEN HX_LATTICE_LINE_LEN
#define PAIR_LEN (2 * PANEL * sizeof(uint32_t))

/* So many pairs of a panel's rows stay in the nearest cache, and the sums of their bytes' products stay under 2^30. */
#define TILE_PAIRS 64
#define TILE_LEN (TILE_PAIRS * PAIR_LEN)

/* The vectors of columns whose sums are in registers together. The widest back end also has twice the registers. */
#define AT_ONCE (HX_VECTOR_LEN == 64 ? 4 : 2)

/* In each word, a limb of two neighbouring coefficients. y0 is low_byte + 2^8 high_byte. */
typedef struct {
  uint32_t low_byte, high_byte, y0, y1, y2;
} key_pair;

typedef struct {
  key_pair first[D / 2];
  uint8_t second[HX_LATTICE_KEY_LEN];
} lookup_keys;

_Static_assert(sizeof(lookup_keys) == HX_LATTICE_KEY_WORDS * sizeof(uint32_t), "the words hold both keys");

void hx_lattice_read_keys(uint32_t *keys, const uint8_t *requests, size_t rows, size_t bits, size_t lookups) {
  for (size_t q = 0; q < lookups; q++, requests += HX_LATTICE_REQUEST_LEN(rows, bits)) {
    lookup_keys *out = (lookup_keys *)keys + q;
    for (size_t pair = 0; pair < D / 2; pair++) {
      const uint64_t a = hx_key_word(requests, 2 * pair), b = hx_key_word(requests, 2 * pair + 1);
      out->first[pair] = (key_pair){
          .low_byte = HX_PAIR((uint8_t)a, (uint8_t)b),
          .high_byte = HX_PAIR((int16_t)a >> 8, (int16_t)b >> 8),
          .y0 = HX_PAIR(a, b),
          .y1 = HX_PAIR((a + 0x8000) >> 16, (b + 0x8000) >> 16),
          .y2 = HX_PAIR((a + 0x80008000) >> 32, (b + 0x80008000) >> 32),
      };
    }
    memcpy(out->second, requests + HX_LATTICE_KEY_LEN, HX_LATTICE_KEY_LEN);
  }
}

/* Starts each z as last y_1. */
static void multiply_last(uint32_t *packings, const uint8_t *last, const lookup_keys *keys, size_t lookups) {
  hx_roots roots;
  hx_spectrum values;
  hx_polynomial words;
  hx_fft_make_roots(&roots);
  for (size_t k = 0; k < D; k++) words.words[k] = hx_load_u32(last + k * sizeof(uint32_t));
  hx_fft_digits(&values, &words, &roots);
  for (size_t q = 0; q < lookups; q++, packings += HX_LATTICE_PACKING_WORDS) {
    memset(&words, 0, sizeof words);
    hx_fft_subtract_key_product(&words, &values, keys[q].second, &roots);
    for (size_t n = 0; n < D; n++) {
      packings[n] = (uint16_t)-words.words[n];
      packings[D + n] = (uint32_t)(-words.words[n] >> 16);
    }
  }
}

HX_INLINE hx_u32v broadcast(uint32_t word) { return (hx_u32v){0} + word; }

HX_INLINE void add_to(uint32_t *words, hx_u32v vector) {
  hx_store_vector(words, (hx_u8v)((hx_u32v)hx_load_vector(words) + vector));
}

/* Adds a tile's part of z, for AT_ONCE vectors of its columns. With each pair of rows it fetches so many lines from
 * `later` on. */
HX_INLINE void multiply_tile(uint32_t *z, const uint8_t *tile, const key_pair *key, const uint8_t *later,
                             size_t lines) {
  hx_u32v by_low_byte[AT_ONCE] = {0}, by_high_byte[AT_ONCE] = {0}, middle[AT_ONCE] = {0}, top[AT_ONCE] = {0};
  for (size_t pair = 0; pair < TILE_PAIRS; pair++, tile += PAIR_LEN, key++) {
    HX_UNROLL for (size_t i = 0; i < lines; i++, later += LINE_LEN) __builtin_prefetch(later, 0, 2);
    HX_UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
      const hx_u32v p0 = (hx_u32v)hx_load_vector(tile + i * HX_VECTOR_LEN);
      const hx_u32v p1 = (hx_u32v)hx_load_vector(tile + i * HX_VECTOR_LEN + PAIR_LEN / 2);
      by_low_byte[i] = hx_pairs_dot_add(by_low_byte[i], p0, broadcast(key->low_byte));
      by_high_byte[i] = hx_pairs_dot_add(by_high_byte[i], p0, broadcast(key->high_byte));
      middle[i] = hx_pairs_dot_add(hx_pairs_dot_add(middle[i], p0, broadcast(key->y1)), p1, broadcast(key->y0));
      top[i] = hx_pairs_dot_add(hx_pairs_dot_add(top[i], p0, broadcast(key->y2)), p1, broadcast(key->y1));
    }
  }
  HX_UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
    const hx_u32v carries = (hx_u32v)(((hx_i32v)by_low_byte[i] >> 16) + ((hx_i32v)by_high_byte[i] >> 8));
    add_to(z + i * LANES, (by_low_byte[i] & 0xffff) + ((by_high_byte[i] & 0xff) << 8));
    add_to(z + D + i * LANES, carries + middle[i] + (top[i] << 16));
  }
}

/* While it works on one tile it fetches a tile's worth further on, in as many steps as `lines` makes that take. */
HX_INLINE void multiply_panels(uint32_t *packings, const uint8_t *panels, const lookup_keys *keys, size_t width,
                               size_t lookups, size_t lines) {
  const size_t step_len = lines * LINE_LEN * TILE_PAIRS, ahead = step_len == TILE_LEN ? TILE_LEN / 8 : TILE_LEN;
  const size_t last_tile = HX_LATTICE_BLOCK_LEN(width) - HX_LATTICE_PANELS_AT - TILE_LEN;
  for (size_t column = 0, at = 0; column < width; column += PANEL) {
    for (size_t pair = 0; pair < D / 2; pair += TILE_PAIRS, at += TILE_LEN) {
      const uint8_t *later = panels + hx_min(at + ahead, last_tile);
      for (size_t q = 0, fetched = 0; q < lookups; q++) {
        uint32_t *z = packings + q * HX_LATTICE_PACKING_WORDS + column;
        for (size_t n = 0; n < PANEL; n += AT_ONCE * LANES, fetched += step_len)
          multiply_tile(z + n, panels + at + n * sizeof(uint32_t), keys[q].first + pair, later + fetched % TILE_LEN,
                        lines);
      }
    }
  }
}

void hx_lattice_pack(uint32_t *packings, const uint8_t *block, const uint32_t *keys, size_t width, size_t lookups) {
  const lookup_keys *each = (const lookup_keys *)keys;
  multiply_last(packings, block, each, lookups);
  const size_t steps_per_tile = lookups * (PANEL / (AT_ONCE * LANES)), pair_lines = PAIR_LEN / LINE_LEN;
  if (steps_per_tile < 4)
    multiply_panels(packings, block + HX_LATTICE_PANELS_AT, each, width, lookups, pair_lines);
  else
    multiply_panels(packings, block + HX_LATTICE_PANELS_AT, each, width, lookups, pair_lines / 4);
}
