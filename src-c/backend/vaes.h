/* AES-256-CTR in registers, for a kernel that does other work between its rounds. Only the avx512 back end has it, at
 * its full width. */
#ifndef HX_BACKEND_VAES_H
#define HX_BACKEND_VAES_H
#include "aes/aes.h"
#include "backend/blocks.h"

#if HX_VECTOR_LEN == 64

/* Enough independent registers to hide the latency of a round. */
#define HX_STREAM_VECTORS 8

/* The stream of hx_aes_stream_xor under a 256-bit key, from a public block on. */
HX_INLINE void hx_aes256_stream(hx_u64v stream[HX_STREAM_VECTORS], const hx_aes_key *key, uint64_t block) {
  enum { ROUNDS = 14 };
  const hx_block *round_keys = (const hx_block *)key->rounds;
  const hx_u8v big_endian = (hx_u8v)hx_repeat_block((hx_block){0x08090a0b0c0d0e0f, 0x0001020304050607});
  hx_u64v counters = hx_repeat_block((hx_block){block, 0}) + (hx_u64v){0, 0, 1, 0, 2, 0, 3, 0};
  HX_UNROLL for (size_t i = 0; i < HX_STREAM_VECTORS; i++) {
    stream[i] = (hx_u64v)hx_shuffle_bytes((hx_u8v)counters, big_endian) ^ hx_repeat_block(round_keys[0]);
    counters += hx_repeat_block((hx_block){HX_BLOCK_LANES, 0});
  }
  HX_UNROLL for (int round = 1; round <= ROUNDS; round++) {
    const __m512i round_key = (__m512i)hx_repeat_block(round_keys[round]);
    HX_UNROLL for (size_t i = 0; i < HX_STREAM_VECTORS; i++) {
      const __m512i x = (__m512i)stream[i];
      stream[i] =
          (hx_u64v)(round < ROUNDS ? _mm512_aesenc_epi128(x, round_key) : _mm512_aesenclast_epi128(x, round_key));
    }
  }
}

#endif

#endif
