/* Keccak-f[1600] (FIPS 202, section 3), written once for any lane type: a uint64_t holds one state, and a vector holds
 * one state in each of its lanes. Define HX_KECCAK_LANE, then include this file. */
#include "kernel.h"

#define HX_KECCAK_ROUNDS 24

static const uint64_t keccak_iota[HX_KECCAK_ROUNDS] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

/* The rotation of lane (x, y), at x + 5y. */
static const uint8_t keccak_rho[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                       25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};

HX_INLINE HX_KECCAK_LANE keccak_rotate(HX_KECCAK_LANE lane, int by) {
  return by ? lane << by | lane >> (64 - by) : lane;
}

HX_INLINE void keccak_round(HX_KECCAK_LANE out[25], const HX_KECCAK_LANE in[25], uint64_t iota) {
  HX_KECCAK_LANE parity[5], theta[5];
  HX_UNROLL for (int x = 0; x < 5; x++) parity[x] = in[x] ^ in[x + 5] ^ in[x + 10] ^ in[x + 15] ^ in[x + 20];
  HX_UNROLL for (int x = 0; x < 5; x++) theta[x] = parity[(x + 4) % 5] ^ keccak_rotate(parity[(x + 1) % 5], 1);
  HX_UNROLL for (int y = 0; y < 5; y++) {
    HX_KECCAK_LANE row[5];
    HX_UNROLL for (int x = 0; x < 5; x++) {
      const int column = (x + 3 * y) % 5; /* pi brings lane (x + 3y, x) to (x, y). */
      row[x] = keccak_rotate(in[column + 5 * x] ^ theta[column], keccak_rho[column + 5 * x]);
    }
    HX_UNROLL for (int x = 0; x < 5; x++) out[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
  }
  out[0] ^= iota;
}

static void keccak_permute(HX_KECCAK_LANE state[25]) {
  HX_KECCAK_LANE other[25];
  for (int round = 0; round < HX_KECCAK_ROUNDS; round += 2) {
    keccak_round(other, state, keccak_iota[round]);
    keccak_round(state, other, keccak_iota[round + 1]);
  }
}
