/* SHAKE and SHA-3 (FIPS 202) on one message at a time. */
#ifndef HX_KECCAK_SHAKE_H
#define HX_KECCAK_SHAKE_H
#include "kernel.h"

#define HX_SHAKE128_RATE 168
#define HX_SHAKE256_RATE 136
#define HX_SHAKE_SUFFIX 0x1f
#define HX_SHA3_SUFFIX 0x06

/* A sponge: start it, absorb any number of times, finish it, then squeeze any number of times. */
typedef struct {
  uint64_t lanes[25];
  size_t rate;
  size_t at;
} hx_sponge;

void hx_sponge_start(hx_sponge *sponge, size_t rate);
void hx_sponge_absorb(hx_sponge *sponge, const uint8_t *bytes, size_t len);
void hx_sponge_finish(hx_sponge *sponge, uint8_t suffix);
void hx_sponge_squeeze(uint8_t *out, hx_sponge *sponge, size_t len);

/* Absorbs one field of the protocols' XOF: its length in four bytes, then its bytes. */
void hx_sponge_absorb_field(hx_sponge *sponge, const uint8_t *bytes, size_t len);

HX_KERNEL void hx_shake256(HX_OUT(out_len) out, size_t out_len, HX_SECRET HX_IN(len) message, size_t len);

#endif
