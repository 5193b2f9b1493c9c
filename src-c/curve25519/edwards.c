/* The formulas are those of Hisil, Wong, Carter and Dawson, "Twisted Edwards Curves Revisited", sections 3.1 and 3.3,
 * with their letters. They are complete: no pair of points is an exception. Numbers in brackets are magnitudes. */
#include "curve25519/edwards.h"
#include "curve25519/digits.h"
#include "curve25519/single.h"
#include <stdbool.h>

const hx_field_constant hx_edwards_d = {0x135978a3, 0x75eb4dca, 0x4141d8ab, 0x00700a4d,
                                        0x7779e898, 0x8cc74079, 0x2b6ffe73, 0x52036cee};

typedef struct {
  hx_addends addends;
  hx_field twice_z;
} prepared;

HX_OUTLINE void hx_points_identity(hx_points *out) { *out = (hx_points){.y = hx_field_one(), .z = hx_field_one()}; }

void hx_points_generator(hx_points *out) {
  static const hx_field_constant x = {0x8f25d51a, 0xc9562d60, 0x9525a7b2, 0x692cc760,
                                      0xfdd6dc5c, 0xc0a4e231, 0xcd6e53fe, 0x216936d3};
  static const hx_field_constant y = {0x66666658, 0x66666666, 0x66666666, 0x66666666,
                                      0x66666666, 0x66666666, 0x66666666, 0x66666666};
  hx_field_set(&out->x, x);
  hx_field_set(&out->y, y);
  out->z = hx_field_one();
  hx_field_mul(&out->t, &out->x, &out->y);
}

static void prepare(prepared *out, const hx_points *a) {
  hx_field_add(&out->addends.sum, &a->y, &a->x);
  hx_field_sub(&out->addends.difference, &a->y, &a->x);
  hx_field_add(&out->addends.product, &a->t, &a->t);
  hx_field_mul_constant(&out->addends.product, &out->addends.product, hx_edwards_d);
  hx_field_add(&out->twice_z, &a->z, &a->z);
}

/* The last step of both formulas. Doubling does not read t, so a point about to be doubled goes without. */
HX_CURVE_STEP void complete(hx_points *out, const hx_field *e, const hx_field *f, const hx_field *g, const hx_field *h,
                            bool with_t) {
  hx_field_mul(&out->x, e, f);
  hx_field_mul(&out->y, g, h);
  hx_field_mul(&out->z, f, g);
  if (with_t) hx_field_mul(&out->t, e, h);
}

/* d is twice the product of the two z, scaled as the addends are. */
static void add(hx_points *out, const hx_points *p, const hx_addends *q, const hx_field *d, bool with_t) {
  hx_field a, b, c, e, f, g, h;
  hx_field_sub(&a, &p->y, &p->x);
  hx_field_add(&b, &p->y, &p->x);
  hx_field_mul(&a, &a, &q->difference); /* [2] * [2] */
  hx_field_mul(&b, &b, &q->sum);
  hx_field_mul(&c, &p->t, &q->product);
  hx_field_sub(&e, &b, &a);
  hx_field_add(&h, &b, &a);
  hx_field_sub(&f, d, &c);
  hx_field_add(&g, d, &c);
  complete(out, &e, &f, &g, &h, with_t); /* [2] * [2] */
}

HX_CURVE_HOT HX_OUTLINE static void add_prepared(hx_points *out, const hx_points *a, const prepared *b, bool with_t) {
  hx_field d;
  hx_field_mul(&d, &a->z, &b->twice_z);
  add(out, a, &b->addends, &d, with_t);
}

HX_CURVE_HOT void hx_points_add_affine(hx_points *out, const hx_points *a, const hx_addends *halved) {
  add(out, a, halved, &a->z, true);
}

void hx_addends_negate_where(hx_addends *addends, const hx_lane_mask *mask) {
  hx_field_swap_where(*mask, &addends->sum, &addends->difference);
  hx_field_negate_where(&addends->product, *mask, &addends->product);
}

void hx_points_add(hx_points *out, const hx_points *a, const hx_points *b) {
  prepared addend;
  prepare(&addend, b);
  add_prepared(out, a, &addend, true);
  hx_wipe(&addend, sizeof addend);
}

void hx_points_sub(hx_points *out, const hx_points *a, const hx_points *b) {
  hx_points negated = *b;
  hx_field_negate(&negated.x, &b->x);
  hx_field_negate(&negated.t, &b->t);
  hx_points_add(out, a, &negated);
  hx_wipe(&negated, sizeof negated);
}

/* E, F, G and H all have the opposite of the paper's sign, which cancels. */
HX_CURVE_HOT void hx_points_double(hx_points *out, const hx_points *a, size_t times) {
  for (const hx_points *p = a; times-- > 0; p = out) {
    hx_field xx, yy, zz, e, f, g, h;
    hx_field_add(&e, &p->x, &p->y);
    hx_field_square(&xx, &p->x);
    hx_field_square(&yy, &p->y);
    hx_field_square(&zz, &p->z);
    hx_field_square(&e, &e);
    hx_field_add(&h, &xx, &yy); /* [2] */
    hx_field_sub(&g, &xx, &yy); /* [2] */
    hx_field_sub(&e, &h, &e);   /* [3] */
    hx_field_add(&f, &zz, &zz);
    hx_field_add(&f, &f, &g);
    hx_field_tighten(&f, &f); /* From [4] to [1]. */
    complete(out, &e, &f, &g, &h, times == 0);
  }
}

void hx_points_select(hx_points *out, uint32_t lanes, const hx_points *a, const hx_points *b) {
  const hx_lane_mask mask = hx_lanes_from_bits(lanes);
  hx_field_select(&out->x, mask, &a->x, &b->x);
  hx_field_select(&out->y, mask, &a->y, &b->y);
  hx_field_select(&out->z, mask, &a->z, &b->z);
  hx_field_select(&out->t, mask, &a->t, &b->t);
}

void hx_points_broadcast(hx_points *out, const hx_points *a, size_t lane) {
  hx_field_broadcast(&out->x, &a->x, lane);
  hx_field_broadcast(&out->y, &a->y, lane);
  hx_field_broadcast(&out->z, &a->z, lane);
  hx_field_broadcast(&out->t, &a->t, lane);
}

void hx_points_copy(hx_points *out, size_t to, const hx_points *a, size_t from) {
  hx_field_word *target = (hx_field_word *)&out[to / HX_LANES];
  const hx_field_word *source = (const hx_field_word *)&a[from / HX_LANES];
  HX_ROLLED for (size_t i = 0; i < sizeof *a / sizeof(hx_field_word); i++) target[i][to % HX_LANES] =
      source[i][from % HX_LANES];
}

static void prepare_term(hx_term *term, size_t count) {
  prepared *multiples = (prepared *)term->multiples;
  hx_points multiple;
  hx_points_identity(&multiple);
  HX_ROLLED for (size_t j = 0; j <= 8; j++) {
    if (j == 1) multiple = term->points;
    if (j > 1) add_prepared(&multiple, &multiple, &multiples[1], true);
    prepare(&multiples[j], &multiple);
  }
  hx_digits_load(&term->digits, term->scalars[0], HX_SCALAR_LEN, count);
}

void hx_points_mul_sum(hx_points *out, hx_term *terms, size_t term_count, size_t count) {
  if (count <= 2 * HX_QUADS) { /* A pass on quads takes about a third of the time of one on whole vectors. */
    hx_single_mul_sum(out, terms, term_count, count);
    return;
  }
  struct {
    prepared chosen;
    hx_digit digit;
  } work;
  for (size_t t = 0; t < term_count; t++) prepare_term(&terms[t], count);
  hx_points_identity(out);
  for (size_t i = HX_DIGITS; i-- > 0;) {
    for (size_t t = 0; t < term_count; t++) {
      hx_digit_at(&work.digit, &terms[t].digits, i);
      hx_digit_scan((hx_field_word *)&work.chosen, &work.digit, (hx_field_word *)terms[t].multiples,
                    sizeof(prepared) / sizeof(hx_field_word));
      hx_addends_negate_where(&work.chosen.addends, &work.digit.negative);
      add_prepared(out, out, &work.chosen, i == 0 || t + 1 < term_count);
    }
    if (i > 0) hx_points_double(out, out, 4);
  }
  hx_wipe(&work, sizeof work);
}

void hx_points_mul(hx_points *out, const hx_points *points, const uint8_t *scalars, size_t stride, size_t count) {
  hx_term term;
  term.points = *points;
  for (size_t lane = 0; lane < count; lane++) memcpy(term.scalars[lane], scalars + lane * stride, HX_SCALAR_LEN);
  hx_points_mul_sum(out, &term, 1, count);
  hx_wipe(&term, sizeof term);
}
