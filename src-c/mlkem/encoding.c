/* At an even number of bits, four terms fill a whole number of bytes. They travel as one 64-bit word, which two rounds
 * of shifts squeeze together or spread apart. */
#include "mlkem/encoding.h"
#include "ct.h"

#define WORDS (HX_POLY_TERMS / 4)

/* Takes terms from 0 to 2^bits - 1, and overwrites them. */
HX_INLINE void pack(uint8_t *out, hx_poly *poly, int bits) {
  const size_t len = (size_t)bits / 2;
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) {
    const hx_u32v pairs = (hx_u32v)poly->vectors[i];
    const hx_u64v fours = (hx_u64v)((pairs & 0xffff) | pairs >> 16 << bits);
    poly->vectors[i] = (hx_i16v)((fours & 0xffffffff) | fours >> 32 << 2 * bits);
  }
  /* Each word's spare bytes are overwritten by the next, while there is room for them. */
  size_t i = 0;
  for (; i * len + 8 <= WORDS * len; i++) memcpy(out + i * len, poly->terms + 4 * i, 8);
  for (; i < WORDS; i++) memcpy(out + i * len, poly->terms + 4 * i, len);
}

HX_INLINE void unpack(hx_poly *poly, const uint8_t *bytes, int bits) {
  const size_t len = (size_t)bits / 2;
  size_t i = 0;
  for (; i * len + 8 <= WORDS * len; i++) memcpy(poly->terms + 4 * i, bytes + i * len, 8);
  for (; i < WORDS; i++) {
    uint64_t word = 0;
    memcpy(&word, bytes + i * len, len);
    hx_store_u64(poly->terms + 4 * i, word);
  }
  const uint32_t mask = (1u << bits) - 1;
  for (i = 0; i < HX_POLY_VECTORS; i++) {
    const hx_u64v fours = (hx_u64v)poly->vectors[i];
    const hx_u32v pairs = (hx_u32v)((fours & 0xffffffff) | fours >> 2 * bits << 32);
    poly->vectors[i] = (hx_i16v)((pairs & mask) | (pairs << (16 - bits) & mask << 16));
  }
}

HX_INLINE void compress(hx_poly *poly, int bits) {
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) poly->vectors[i] = hx_fq_compress(poly->vectors[i], bits);
}

HX_INLINE void decompress(hx_poly *poly, int bits) {
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) poly->vectors[i] = hx_fq_decompress(poly->vectors[i], bits);
}

void hx_polys_encode(uint8_t out[HX_POLYS_LEN], const hx_poly polys[HX_MLKEM_RANK]) {
  hx_poly canonical;
  for (size_t k = 0; k < HX_MLKEM_RANK; k++) {
    for (size_t i = 0; i < HX_POLY_VECTORS; i++) canonical.vectors[i] = hx_fq_canonical(polys[k].vectors[i]);
    pack(out + k * HX_POLY_LEN(12), &canonical, 12);
  }
  hx_wipe(&canonical, sizeof canonical);
}

void hx_polys_decode(hx_poly polys[HX_MLKEM_RANK], const uint8_t bytes[HX_POLYS_LEN]) {
  for (size_t k = 0; k < HX_MLKEM_RANK; k++) unpack(polys + k, bytes + k * HX_POLY_LEN(12), 12);
}

int hx_polys_are_canonical(const uint8_t bytes[HX_POLYS_LEN]) {
  hx_poly polys[HX_MLKEM_RANK];
  hx_polys_decode(polys, bytes);
  hx_i16v signs = {0};
  for (size_t k = 0; k < HX_MLKEM_RANK; k++)
    for (size_t i = 0; i < HX_POLY_VECTORS; i++) signs |= HX_MLKEM_Q - 1 - polys[k].vectors[i];
  int sign = 0;
  for (size_t l = 0; l < HX_I16_LANES; l++) sign |= signs[l];
  return sign >= 0;
}

void hx_poly_decode_4(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(4)]) {
  for (size_t i = 0; i < HX_POLY_VECTORS / 4; i++) {
    const hx_i16v fours = (hx_i16v)hx_load_vector(bytes + i * HX_VECTOR_LEN);
    hx_i16v even[2], odd[2];
    hx_i16_zip(even, fours & 15, fours >> 8 & 15);
    hx_i16_zip(odd, fours >> 4 & 15, fours >> 12 & 15);
    hx_i16_zip(poly->vectors + 4 * i, even[0], odd[0]);
    hx_i16_zip(poly->vectors + 4 * i + 2, even[1], odd[1]);
  }
}

void hx_poly_compress_10(uint8_t out[HX_POLY_LEN(10)], hx_poly *poly) {
  compress(poly, 10);
  pack(out, poly, 10);
}

void hx_poly_compress_4(uint8_t out[HX_POLY_LEN(4)], hx_poly *poly) {
  compress(poly, 4);
  pack(out, poly, 4);
}

void hx_poly_compress_1(uint8_t out[HX_POLY_LEN(1)], hx_poly *poly) {
  compress(poly, 1);
  for (size_t i = 0; i < HX_POLY_LEN(1); i++) {
    uint64_t bits = hx_load_u64(poly->terms + 8 * i) | hx_load_u64(poly->terms + 8 * i + 4) << 4;
    bits |= bits >> 30;
    out[i] = (uint8_t)(bits | bits >> 15);
  }
}

void hx_poly_decompress_10(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(10)]) {
  unpack(poly, bytes, 10);
  decompress(poly, 10);
}

void hx_poly_decompress_4(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(4)]) {
  hx_poly_decode_4(poly, bytes);
  decompress(poly, 4);
}

void hx_poly_decompress_1(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(1)]) {
  for (size_t i = 0; i < WORDS; i++) {
    uint64_t bits = bytes[i / 2] >> 4 * (i % 2) & 15;
    bits |= bits << 15;
    hx_store_u64(poly->terms + 4 * i, (bits | bits << 30) & 0x0001000100010001);
  }
  decompress(poly, 1);
}
