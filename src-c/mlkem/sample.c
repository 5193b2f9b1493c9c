#include "mlkem/sample.h"
#include "ct.h"
#include "keccak/batch.h"
#include "mlkem/encoding.h"

/* Appends the block's 12-bit numbers that are below q, until the polynomial is full. Returns how many terms it has. */
static size_t accept_vartime(hx_poly *poly, size_t filled, const uint8_t block[HX_SHAKE128_RATE + 2]) {
  size_t at = 0;
  for (; at < HX_SHAKE128_RATE && filled + 4 <= HX_POLY_TERMS; at += 6) {
    const uint64_t four = hx_load_u64(block + at);
    HX_UNROLL for (int i = 0; i < 4; i++) {
      const uint32_t candidate = four >> 12 * i & 0xfff;
      poly->terms[filled] = (int16_t)candidate;
      filled += candidate < HX_MLKEM_Q;
    }
  }
  for (size_t bit = 8 * at; bit < 8 * (size_t)HX_SHAKE128_RATE && filled < HX_POLY_TERMS; bit += 12) {
    const uint32_t candidate = hx_load_u16(block + bit / 8) >> bit % 8 & 0xfff;
    poly->terms[filled] = (int16_t)candidate;
    filled += candidate < HX_MLKEM_Q;
  }
  return filled;
}

/* Algorithm 7. */
void hx_sample_matrices_vartime(hx_poly *matrices, const uint8_t *seeds, size_t stride, size_t count) {
  uint8_t inputs[HX_SPONGE_LANES][HX_MLKEM_SEED_LEN + 2], blocks[HX_SPONGE_LANES][HX_SHAKE128_RATE + 2] = {0};
  hx_sponges sponges;
  for (size_t first = 0; first < count * HX_MATRIX_POLYS; first += HX_SPONGE_LANES) {
    hx_sponges_start(&sponges, HX_SHAKE128_RATE, count * HX_MATRIX_POLYS - first);
    for (size_t l = 0; l < sponges.lanes; l++) {
      const size_t entry = (first + l) % HX_MATRIX_POLYS;
      memcpy(inputs[l], seeds + (first + l) / HX_MATRIX_POLYS * stride, HX_MLKEM_SEED_LEN);
      inputs[l][HX_MLKEM_SEED_LEN] = (uint8_t)(entry % HX_MLKEM_RANK);
      inputs[l][HX_MLKEM_SEED_LEN + 1] = (uint8_t)(entry / HX_MLKEM_RANK);
    }
    hx_sponges_absorb(&sponges, (const uint8_t *)inputs, sizeof *inputs, sizeof *inputs);
    hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
    size_t filled[HX_SPONGE_LANES] = {0};
    for (size_t fewest = 0; fewest < HX_POLY_TERMS;) {
      hx_sponges_squeeze((uint8_t *)blocks, sizeof *blocks, &sponges, HX_SHAKE128_RATE);
      fewest = HX_POLY_TERMS;
      for (size_t l = 0; l < sponges.lanes; l++) {
        filled[l] = accept_vartime(matrices + first + l, filled[l], blocks[l]);
        fewest = hx_min(fewest, filled[l]);
      }
    }
  }
}

/* Algorithm 8, with eta = 2: of four bits, the sum of the first two less the sum of the others. */
static void centred_binomial(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(4)]) {
  hx_poly_decode_4(poly, bytes);
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) {
    const hx_i16v sums = poly->vectors[i] - (poly->vectors[i] >> 1 & 5);
    poly->vectors[i] = (sums & 3) - (sums >> 2);
  }
}

void hx_sample_noise(hx_poly *noise, size_t each, const uint8_t *seeds, size_t stride, size_t count) {
  struct {
    hx_sponges sponges;
    uint8_t inputs[HX_SPONGE_LANES][HX_MLKEM_SEED_LEN + 1], outputs[HX_SPONGE_LANES][HX_POLY_LEN(4)];
  } s;
  for (size_t first = 0, seed = 0, nonce = 0; first < count * each; first += HX_SPONGE_LANES) {
    hx_sponges_start(&s.sponges, HX_SHAKE256_RATE, count * each - first);
    for (size_t l = 0; l < s.sponges.lanes; l++) {
      memcpy(s.inputs[l], seeds + seed * stride, HX_MLKEM_SEED_LEN);
      s.inputs[l][HX_MLKEM_SEED_LEN] = (uint8_t)nonce;
      if (++nonce == each) seed++, nonce = 0;
    }
    hx_sponges_absorb(&s.sponges, (const uint8_t *)s.inputs, sizeof *s.inputs, sizeof *s.inputs);
    hx_sponges_finish(&s.sponges, HX_SHAKE_SUFFIX);
    hx_sponges_squeeze((uint8_t *)s.outputs, sizeof *s.outputs, &s.sponges, sizeof *s.outputs);
    for (size_t l = 0; l < s.sponges.lanes; l++) centred_binomial(noise + first + l, s.outputs[l]);
  }
  hx_wipe(&s, sizeof s);
}
