/* Counter-mode caching (Bernstein and Schwabe, Indocrypt 2008), on planes.
 *
 * In a run of 256 counters only the last byte changes. Up to the second round's SubBytes it reaches four cells, which
 * in the lagging state are the diagonal, and it meets only the other bytes of the counter's diagonal. So that far, the
 * twelve other cells are computed once for each run, and the diagonals once for all runs. The MixColumns that follows
 * is linear, so it too is applied to each part alone. */
#include "aes/long.h"
#include "aes/sliced.h"

#if !defined(HX_HARDWARE_CRYPTO)
#include "ct.h"

enum { RUN = 256, RUN_GROUPS = RUN / HX_AES_GROUP, PACKED = RUN_GROUPS / 4 };

/* The counter's low half meets its diagonal in the last byte, and next at this bit. */
enum { DIAGONAL_BIT = 40 };

static const hx_plane DIAGONAL = {0xff, 0xff00, 0xff0000, 0xff000000};

typedef struct {
  hx_plane diagonals[RUN_GROUPS][8];
  hx_plane rest[8];
  hx_plane states[HX_SLICED_GROUPS][8];
} cache;
_Static_assert((int)PACKED <= (int)HX_SLICED_GROUPS, "the diagonals are computed in the states");

/* Fills each row with its cell on the diagonal. */
HX_INLINE hx_plane smear(hx_plane x) {
  x &= DIAGONAL;
  x |= HX_SHUFFLE(x, x, 1, 2, 3, 0);
  return x | HX_SHUFFLE(x, x, 2, 3, 0, 1);
}

static void second_substitution(hx_plane (*states)[8], const hx_plane first_key[8], size_t groups) {
  hx_sliced_substitute(states, groups);
  hx_sliced_mix(states, first_key, 1, groups);
  hx_sliced_substitute(states, groups);
}

/* A state has room for the diagonals of four groups, each one column further along. */
static void cache_diagonals(cache *c, const hx_aes_key *key, uint64_t high, uint64_t run) {
  hx_spread_big_endian(c->rest, high, run);
  for (uint32_t p = 0; p < PACKED; p++) {
    hx_spread(c->states[p], ((hx_plane){0, 8, 16, 24} + 32 * p) << 24);
    for (int b = 0; b < 8; b++) c->states[p][b] ^= smear(c->rest[b] ^ hx_round_key(key, 0)[b]);
  }
  for (int b = 0; b < 8; b++) c->rest[b] = smear(hx_round_key(key, 1)[b]);
  second_substitution(c->states, c->rest, PACKED);
  for (size_t p = 0; p < PACKED; p++) {
    for (int b = 0; b < 8; b++) {
      hx_plane plane = c->states[p][b];
      HX_UNROLL for (size_t i = 0; i < 4; i++) {
        plane = HX_SHUFFLE(plane, plane, 1, 2, 3, 0);
        c->diagonals[4 * p + i][b] = plane & DIAGONAL;
      }
    }
  }
  static const hx_plane no_key[8] = {0};
  hx_sliced_mix(c->diagonals, no_key, 2, RUN_GROUPS);
}

static void cache_rest(cache *c, const hx_aes_key *key, uint64_t high, uint64_t run) {
  hx_spread_big_endian(c->rest, high, run);
  for (int b = 0; b < 8; b++) c->rest[b] ^= hx_round_key(key, 0)[b];
  second_substitution(&c->rest, hx_round_key(key, 1), 1);
  for (int b = 0; b < 8; b++) c->rest[b] &= ~DIAGONAL;
  hx_sliced_mix(&c->rest, hx_round_key(key, 2), 2, 1);
}

void hx_aes_long_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                             size_t groups) {
  if (groups < RUN_GROUPS / 2 || low >> DIAGONAL_BIT != (low + groups * (uint64_t)HX_AES_GROUP) >> DIAGONAL_BIT) {
    hx_aes_counter_xor(out, key, high, low, in, groups);
    return;
  }
  cache c;
  cache_diagonals(&c, key, high, low - low % RUN);
  for (size_t done = 0; done < groups; done += HX_SLICED_GROUPS) {
    const size_t now = hx_min(HX_SLICED_GROUPS, groups - done);
    for (size_t g = 0; g < now; g++, low += HX_AES_GROUP) {
      const size_t place = low % RUN / HX_AES_GROUP;
      if (place == 0 || done + g == 0) cache_rest(&c, key, high, low - low % RUN);
      HX_UNROLL for (int b = 0; b < 8; b++) c.states[g][b] = c.rest[b] ^ c.diagonals[place][b];
    }
    hx_sliced_substitute(c.states, now);
    hx_sliced_finish(c.states, key, 3, now);
    hx_sliced_xor(out + done * HX_AES_GROUP_LEN, c.states, in + done * HX_AES_GROUP_LEN, now);
  }
  hx_wipe(&c, sizeof c);
}
#endif
