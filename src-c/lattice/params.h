/* What the receiver and the server of one-server retrieval agree on. docs/spec/one-server.md gives the protocol.
 *
 * A polynomial has HX_LATTICE_DEGREE coefficients, constant term first, and X^HX_LATTICE_DEGREE = -1. Every modulus is
 * a power of two, so unsigned arithmetic may wrap, and bits above the modulus mean nothing. */
#ifndef HX_LATTICE_PARAMS_H
#define HX_LATTICE_PARAMS_H
#include "backend/vector.h"
#include "keccak/shake.h"

#define HX_LATTICE_DEGREE 2048
#define HX_LATTICE_MAX_ROWS 0x40000
#define HX_LATTICE_MAX_ROW_LEN 0x100000

/* Key 0 undoes X -> X^5, and key 1 undoes X -> X^-1. Each holds the secret's image times 2^HX_LATTICE_GADGET_BITS. */
#define HX_LATTICE_KEY_BITS 48
#define HX_LATTICE_GADGET_BITS 25
#define HX_LATTICE_KEY_POWER(i) ((i) ? 2 * HX_LATTICE_DEGREE - 1 : 5)

/* A selector is modulo 2^32, with 2^HX_LATTICE_SCALE_BITS added at the row that it asks for. It is sent rounded. */
#define HX_LATTICE_SCALE_BITS 24
#define HX_LATTICE_MIN_SELECTOR_BITS 19
#define HX_LATTICE_MAX_SELECTOR_BITS 28

#define HX_LATTICE_MASK_BITS 17
#define HX_LATTICE_BODY_BITS 10

/* The bytes of count packed words. */
#define HX_PACKED_LEN(count, bits) (((count) * (bits) + 7) >> 3)
#define HX_LATTICE_KEY_LEN HX_PACKED_LEN((size_t)HX_LATTICE_DEGREE, HX_LATTICE_KEY_BITS)
#define HX_LATTICE_MASK_LEN HX_PACKED_LEN((size_t)HX_LATTICE_DEGREE, HX_LATTICE_MASK_BITS)
#define HX_LATTICE_ROW_POLYNOMIAL_LEN HX_PACKED_LEN((size_t)HX_LATTICE_DEGREE, 32)

/* The specification's `top`: a word of `bits` bits, rounded to its highest `keep`, which are fewer. It wraps. */
HX_INLINE uint64_t hx_top(uint64_t x, size_t bits, size_t keep) {
  return (x + ((uint64_t)1 << (bits - keep - 1))) >> (bits - keep) & (((uint64_t)1 << keep) - 1);
}

/* Words of at most 56 bits are packed low bit first. A packer starts as {.to = out}, and an unpacker as {.from = in}.
 * Neither touches a byte past the words' own, and no branch depends on a word. */
typedef struct {
  uint8_t *to;
  uint64_t pending;
  size_t pending_bits;
} hx_packer;

typedef struct {
  const uint8_t *from;
  uint64_t pending;
  size_t pending_bits;
} hx_unpacker;

/* Appends the low bits of a word. */
HX_INLINE void hx_pack(hx_packer *packer, uint64_t word, size_t bits) {
  packer->pending |= (word & (((uint64_t)1 << bits) - 1)) << packer->pending_bits;
  for (packer->pending_bits += bits; packer->pending_bits >= 8; packer->pending_bits -= 8) {
    *packer->to++ = (uint8_t)packer->pending;
    packer->pending >>= 8;
  }
}

/* Pads the last byte with zeros. */
HX_INLINE void hx_pack_finish(hx_packer *packer) {
  if (packer->pending_bits > 0) *packer->to = (uint8_t)packer->pending;
}

HX_INLINE uint64_t hx_unpack(hx_unpacker *unpacker, size_t bits) {
  for (; unpacker->pending_bits < bits; unpacker->pending_bits += 8)
    unpacker->pending |= (uint64_t)*unpacker->from++ << unpacker->pending_bits;
  const uint64_t word = unpacker->pending & (((uint64_t)1 << bits) - 1);
  unpacker->pending >>= bits;
  unpacker->pending_bits -= bits;
  return word;
}

/* XOF(label, numbers...), where a number is a field of four bytes. */
HX_INLINE void hx_lattice_expand(uint8_t *out, size_t len, const char *label, const uint32_t *numbers, size_t count) {
  hx_sponge sponge;
  hx_sponge_start(&sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb_field(&sponge, (const uint8_t *)label, strlen(label));
  for (size_t i = 0; i < count; i++) hx_sponge_absorb_field(&sponge, (const uint8_t *)&numbers[i], sizeof *numbers);
  hx_sponge_finish(&sponge, HX_SHAKE_SUFFIX);
  hx_sponge_squeeze(out, &sponge, len);
}

/* The public polynomials, packed: alpha_i, and a_(half, j) for the rows from j * HX_LATTICE_DEGREE on. */
HX_INLINE void hx_lattice_key_polynomial(uint8_t out[HX_LATTICE_KEY_LEN], uint32_t i) {
  hx_lattice_expand(out, HX_LATTICE_KEY_LEN, "pir1/key", &i, 1);
}

HX_INLINE void hx_lattice_row_polynomial(uint8_t out[HX_LATTICE_ROW_POLYNOMIAL_LEN], uint32_t half, uint32_t j) {
  hx_lattice_expand(out, HX_LATTICE_ROW_POLYNOMIAL_LEN, "pir1/row", (const uint32_t[]){half, j}, 2);
}

#endif
