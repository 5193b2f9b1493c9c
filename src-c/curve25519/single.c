/* The formulas of edwards.c, four products at a time (Hisil, Wong, Carter and Dawson, section 4). */
#include "curve25519/single.h"
#include "curve25519/digits.h"
#include "curve25519/quad.h"

HX_OUTLINE void hx_single_identity(hx_single *out) { out->quad = hx_field_small((hx_u32v)HX_QUAD(0, 1, 0, 1)); }

HX_OUTLINE static void load_quad(hx_single *out, size_t quad, const hx_points *points, size_t lane) {
  const hx_field *coordinates[] = {&points->x, &points->y, &points->t, &points->z};
  HX_ROLLED for (size_t i = 0; i < 4; i++) hx_field_move_lane(&out->quad, 4 * quad + i, coordinates[i], lane);
}

HX_OUTLINE static void store_quad(hx_points *out, size_t lane, const hx_single *point, size_t quad) {
  hx_field *coordinates[] = {&out->x, &out->y, &out->t, &out->z};
  HX_ROLLED for (size_t i = 0; i < 4; i++) hx_field_move_lane(coordinates[i], lane, &point->quad, 4 * quad + i);
}

void hx_single_from_lane(hx_single *out, const hx_points *points, size_t lane) {
  *out = (hx_single){0};
  load_quad(out, 0, points, lane);
}

void hx_single_to_lane(hx_points *out, size_t lane, const hx_single *point) { store_quad(out, lane, point, 0); }

/* From (E, H, F, G) to (E F, G H, E H, F G). */
HX_INLINE void complete(hx_single *out, const hx_field *ehfg) {
  hx_field left, right;
  HX_QUAD_PICK(&left, ehfg, 0, 3, 0, 2);
  HX_QUAD_PICK(&right, ehfg, 2, 1, 1, 3);
  hx_field_mul(&out->quad, &left, &right);
}

HX_CURVE_HOT void hx_single_double(hx_single *point, size_t times) {
  while (times-- > 0) {
    hx_field squares, sum, term;
    HX_QUAD_PICK(&sum, &point->quad, 0, 1, 0, 3);
    HX_QUAD_PICK(&term, &point->quad, 1, 1, 1, 1);
    hx_field_add_signed(&squares, &sum, HX_QUAD(0, 0, 1, 0), &term);
    hx_field_square(&squares, &squares); /* (x^2, y^2, (x + y)^2, z^2) */

    hx_field ehfg;
    HX_QUAD_PICK(&sum, &squares, 0, 0, 0, 0);
    HX_QUAD_PICK(&term, &squares, 1, 1, 1, 1);
    hx_field_add_signed(&sum, &sum, HX_QUAD(1, 1, -1, -1), &term);
    HX_QUAD_PICK(&term, &squares, 2, 2, 3, 3);
    hx_field_add_signed(&ehfg, &sum, HX_QUAD(-1, 0, 2, 0), &term);
    hx_field_tighten(&ehfg, &ehfg); /* From magnitudes (3, 2, 4, 2). */
    complete(point, &ehfg);
  }
}

/* (y - x, y + x, t, z) */
HX_INLINE void mix(hx_field *out, const hx_single *point) {
  hx_field yytz, x;
  HX_QUAD_PICK(&yytz, &point->quad, 1, 1, 2, 3);
  HX_QUAD_PICK(&x, &point->quad, 0, 0, 0, 0);
  hx_field_add_signed(out, &yytz, HX_QUAD(-1, 1, 0, 0), &x);
}

HX_CURVE_HOT void hx_single_add(hx_single *point, const hx_field *addend, const hx_lane_mask *subtract) {
  hx_field abcd, negated, chosen, ehfg;
  HX_QUAD_PICK(&negated, addend, 1, 0, 2, 3);
  hx_field_negate_where(&negated, HX_QUAD_MASK(0, 0, 1, 0), &negated);
  hx_field_select(&chosen, *subtract, &negated, addend);
  mix(&abcd, point);
  hx_field_mul(&abcd, &abcd, &chosen);
  hx_quad_butterfly(&ehfg, &abcd);
  complete(point, &ehfg);
}

/* The point as hx_single_add takes it. */
HX_OUTLINE static void prepare(hx_field *out, const hx_single *point) {
  hx_field factors = hx_field_small((hx_u32v)HX_QUAD(1, 1, 0, 2)), d;
  hx_field_set(&d, hx_edwards_d);
  hx_field_add_signed(&factors, &factors, HX_QUAD(0, 0, 2, 0), &d); /* (1, 1, 2 d, 2) */
  mix(out, point);
  hx_field_mul(out, out, &factors);
}

/* Gives a quad each to the term's lanes from `first` on. */
static void prepare_term(hx_term *term, size_t first, size_t quads) {
  uint8_t scalars[HX_LANES][HX_SCALAR_LEN];
  HX_ROLLED for (size_t lane = 0; lane < 4 * quads; lane++)
      memcpy(scalars[lane], term->scalars[first + lane / 4], HX_SCALAR_LEN);
  hx_digits_load(&term->digits, scalars[0], HX_SCALAR_LEN, 4 * quads);
  hx_wipe(scalars, sizeof scalars);

  hx_single multiple;
  hx_single_identity(&multiple);
  HX_ROLLED for (size_t j = 0; j <= 8; j++) {
    for (size_t quad = 0; quad < quads && j == 1; quad++) load_quad(&multiple, quad, &term->points, first + quad);
    if (j > 1) hx_single_add(&multiple, &term->multiples[1], &(hx_lane_mask){0});
    prepare(&term->multiples[j], &multiple);
  }
}

void hx_single_mul_sum(hx_points *out, hx_term *terms, size_t term_count, size_t count) {
  struct {
    hx_field chosen;
    hx_single sum;
    hx_digit digit;
  } work;
  hx_points_identity(out);
  for (size_t first = 0; first < count; first += HX_QUADS) {
    const size_t quads = hx_min(HX_QUADS, count - first);
    for (size_t t = 0; t < term_count; t++) prepare_term(&terms[t], first, quads);
    hx_single_identity(&work.sum);
    for (size_t i = HX_DIGITS; i-- > 0;) {
      for (size_t t = 0; t < term_count; t++) {
        hx_digit_at(&work.digit, &terms[t].digits, i);
        hx_digit_scan(work.chosen.words, &work.digit, (hx_field_word *)terms[t].multiples, HX_FIELD_WORDS);
        hx_single_add(&work.sum, &work.chosen, &work.digit.negative);
      }
      if (i > 0) hx_single_double(&work.sum, 4);
    }
    for (size_t quad = 0; quad < quads; quad++) store_quad(out, first + quad, &work.sum, quad);
  }
  hx_wipe(&work, sizeof work);
}

/* The non-adjacent form of width 4: digits that are zero or odd, from -7 to 7, with three zeros after each odd one. */
static void recode_vartime(int digits[256], const uint8_t scalar[32]) {
  uint8_t padded[33] = {0};
  memcpy(padded, scalar, 32);
  padded[31] &= 0x7f;
  memset(digits, 0, 256 * sizeof *digits);
  for (int bit = 0, carry = 0; bit < 256; bit++) {
    const int window = (hx_load_u16(padded + bit / 8) >> bit % 8 & 15) + carry;
    if (window % 2 == 0) continue;
    carry = window > 8;
    digits[bit] = window - 16 * carry;
    bit += 3;
  }
}

/* A term of a public sum: a scalar's digits, and the multiples 1, 3, 5 and 7 of a point. */
typedef struct {
  int digits[256];
  hx_field odd_multiples[4];
} public_term;

static void prepare_term_vartime(public_term *out, const uint8_t scalar[32], const hx_points *points, size_t lane) {
  recode_vartime(out->digits, scalar);
  hx_single sum;
  hx_single_from_lane(&sum, points, lane);
  hx_single doubled = sum;
  hx_single_double(&doubled, 1);
  hx_field twice;
  prepare(&twice, &doubled);
  for (size_t j = 0; j < 4; j++) {
    if (j > 0) hx_single_add(&sum, &twice, &(hx_lane_mask){0});
    prepare(&out->odd_multiples[j], &sum);
  }
}

/* Straus's method: the terms share their doublings. */
void hx_single_sum_vartime(hx_points *out, const uint8_t scalars[4][HX_SCALAR_LEN], const hx_points *points) {
  public_term terms[4];
  size_t bits = 0;
  for (size_t i = 0; i < 4; i++) {
    prepare_term_vartime(&terms[i], scalars[i], points, i);
    for (size_t bit = bits; bit < 256; bit++) bits = terms[i].digits[bit] ? bit + 1 : bits;
  }

  hx_single sum;
  hx_single_identity(&sum);
  while (bits-- > 0) {
    hx_single_double(&sum, 1);
    for (size_t i = 0; i < 4; i++) {
      const int digit = terms[i].digits[bits];
      if (digit == 0) continue;
      const hx_lane_mask subtract = hx_lanes_of(digit < 0 ? UINT32_MAX : 0);
      hx_single_add(&sum, &terms[i].odd_multiples[__builtin_abs(digit) / 2], &subtract);
    }
  }
  hx_points_identity(out);
  hx_single_to_lane(out, 0, &sum);
}
