/* Gives arithmetic.test.js the field and the scalars, on limbs that no encoding can produce. Reads records until the
 * input ends, HX_LANES at a time, and writes the results of each. */
#include "curve25519/fraction.h"
#include "curve25519/inverse.h"
#include <stdio.h>

/* An element takes 40 bytes in either layout. */
typedef __typeof__((hx_field_word){0}[0]) word __attribute__((aligned(4)));
typedef word limbs[HX_FIELD_WORDS];
enum { PRODUCT, SQUARE, SCALED, TIGHT, DECODED, INVERSE, RESULTS };

typedef struct {
  limbs a, b;
  uint32_t factor;
  uint8_t bytes[3][HX_SCALAR_LEN];
} question;

typedef struct {
  limbs results[RESULTS];
  uint8_t encoded[32], reduced[HX_SCALAR_LEN], mul_add[HX_SCALAR_LEN], halved[HX_SCALAR_LEN];
  uint32_t is_reduced;
  uint8_t negated[HX_SCALAR_LEN], inverted[HX_SCALAR_LEN]; /* Of `reduced`, as is the fraction. */
  uint8_t numerator[HX_SCALAR_LEN], denominator[HX_SCALAR_LEN];
  int32_t sign;
} answer;

int main(void) {
  question in[HX_LANES];
  answer out[HX_LANES];
  while (fread(in, sizeof in, 1, stdin) == 1) {
    hx_field a, b, results[RESULTS];
    hx_u32v factors = {0};
    for (size_t lane = 0; lane < HX_LANES; lane++) {
      for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
        a.words[i][lane] = in[lane].a[i];
        b.words[i][lane] = in[lane].b[i];
      }
      factors[lane] = in[lane].factor;
      hx_scalar_reduce(out[lane].reduced, (const uint8_t *)in[lane].bytes);
      hx_scalar_mul_add(out[lane].mul_add, in[lane].bytes[0], in[lane].bytes[1], in[lane].bytes[2]);
      hx_scalar_halve(out[lane].halved, in[lane].bytes[0]);
      hx_scalar_negate(out[lane].negated, out[lane].reduced);
      hx_scalar_invert(out[lane].inverted, out[lane].reduced);
      out[lane].sign = hx_scalar_fraction_vartime(out[lane].numerator, out[lane].denominator, out[lane].reduced);
      out[lane].is_reduced = hx_scalar_is_reduced(in[lane].bytes[0]);
    }
    hx_strings strings;
    hx_field_mul(&results[PRODUCT], &a, &b);
    hx_field_square(&results[SQUARE], &a);
    hx_field_scale(&results[SCALED], &a, &factors);
    hx_field_tighten(&results[TIGHT], &a);
    hx_strings_load(&strings, in[0].bytes[0], sizeof(question), HX_LANES);
    hx_field_decode(&results[DECODED], &strings);
    results[INVERSE] = results[DECODED];
    hx_field_invert_all(&results[INVERSE], HX_LANES);
    hx_field_encode(&strings, &a);
    hx_strings_store(out[0].encoded, sizeof(answer), HX_LANES, &strings);
    for (size_t lane = 0; lane < HX_LANES; lane++)
      for (size_t result = 0; result < RESULTS; result++)
        for (size_t i = 0; i < HX_FIELD_WORDS; i++) out[lane].results[result][i] = results[result].words[i][lane];
    if (fwrite(out, sizeof out, 1, stdout) != 1) return 1;
  }
  return 0;
}
