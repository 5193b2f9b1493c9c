/* A row serves two digits: the odd digits are summed first and multiplied by 16, and the even ones added to that. */
#include "curve25519/table.h"
#include "curve25519/digits.h"
#include "curve25519/inverse.h"
#include "curve25519/quad.h"
#include "curve25519/single.h"

#define ENTRY_WORDS (3 * HX_FIELD_WORDS)
enum { SUM, DIFFERENCE, PRODUCT };

_Static_assert(sizeof(hx_table) == HX_TABLE_WORDS * sizeof(uint32_t), "HX_TABLE_WORDS is the size of a table");

/* (p + 1) / 2 */
static const hx_field_constant one_half = {0xfffffff7, 0xffffffff, 0xffffffff, 0xffffffff,
                                           0xffffffff, 0xffffffff, 0xffffffff, 0x3fffffff};

/* A table is built in groups. Group g is entry g % 8 of HX_LANES consecutive rows, a row in each lane. */
#define ENTRIES (8 * HX_TABLE_ROWS)
#define GROUPS (ENTRIES / HX_LANES)
_Static_assert(ENTRIES <= HX_INVERT_MAX, "the entries share one inversion");

HX_INLINE uint32_t *slot(hx_table *table, size_t group, size_t lane, size_t part) {
  return table->entries[group / 8 * HX_LANES + lane][group % 8][part];
}

static void store(hx_table *table, size_t group, size_t part, const hx_field *a) {
  for (size_t lane = 0; lane < HX_LANES; lane++)
    for (size_t i = 0; i < HX_FIELD_WORDS; i++) slot(table, group, lane, part)[i] = a->words[i][lane];
}

static void load(hx_field *out, hx_table *table, size_t group, size_t part) {
  for (size_t lane = 0; lane < HX_LANES; lane++)
    for (size_t i = 0; i < HX_FIELD_WORDS; i++) out->words[i][lane] = slot(table, group, lane, part)[i];
}

/* Stores the one form of a that does not depend on how it was computed, and so not on the number of lanes. */
static void store_canonical(hx_table *table, size_t group, size_t part, hx_field *a) {
  hx_strings strings;
  hx_field_encode(&strings, a);
  hx_field_decode(a, &strings);
  store(table, group, part, a);
}

void hx_table_build(hx_table *out, const hx_points *points, size_t lane) {
  hx_field inverses[GROUPS]; /* Of 2 z. Until they are known, x and y wait in the table. */
  hx_points bases = {0}, multiples;
  hx_single base;
  hx_single_from_lane(&base, points, lane);
  for (size_t group = 0; group < GROUPS; group++) {
    if (group % 8 == 0) {
      for (size_t row = 0; row < HX_LANES; row++) {
        if (group + row > 0) hx_single_double(&base, 8);
        hx_single_to_lane(&bases, row, &base);
      }
      multiples = bases;
    } else {
      hx_points_add(&multiples, &multiples, &bases);
    }
    store(out, group, SUM, &multiples.x);
    store(out, group, DIFFERENCE, &multiples.y);
    hx_field_add(&inverses[group], &multiples.z, &multiples.z);
  }
  hx_field_invert_all(inverses, ENTRIES);

  hx_field four_d;
  hx_field_mul_constant(&four_d, (hx_field[]){hx_field_small(hx_lanes_of(4))}, hx_edwards_d);
  for (size_t group = 0; group < GROUPS; group++) {
    hx_field half_x, half_y, part;
    load(&half_x, out, group, SUM);
    load(&half_y, out, group, DIFFERENCE);
    hx_field_mul(&half_x, &half_x, &inverses[group]);
    hx_field_mul(&half_y, &half_y, &inverses[group]);
    hx_field_add(&part, &half_y, &half_x);
    store_canonical(out, group, SUM, &part);
    hx_field_sub(&part, &half_y, &half_x);
    store_canonical(out, group, DIFFERENCE, &part);
    hx_field_mul(&part, &half_x, &half_y);
    hx_field_mul(&part, &part, &four_d);
    store_canonical(out, group, PRODUCT, &part);
  }
  hx_wipe(inverses, sizeof inverses);
}

void hx_table_build_generator(hx_table *out) {
  hx_points generator;
  hx_points_generator(&generator);
  hx_table_build(out, &generator, 0);
}

void hx_curve_generator_table(uint32_t *generator) { hx_table_build_generator((hx_table *)generator); }

/* The digit that is added at each step. */
HX_INLINE size_t digit_of_step(size_t step) { return step < HX_TABLE_ROWS ? 2 * step + 1 : 2 * (step - HX_TABLE_ROWS); }

HX_INLINE const uint32_t *row_of_step(const hx_table *table, size_t step) {
  return (const uint32_t *)table->entries[step % HX_TABLE_ROWS];
}

/* The masked scan of a row, with a digit in each lane. */
static void scan(hx_addends *out, const uint32_t *row, const hx_digit *digit, const hx_addends *identity) {
  for (size_t i = 0; i < ENTRY_WORDS; i++) {
    hx_u32v word = ((const hx_u32v *)identity)[i] & digit->is[0];
    HX_CURVE_UNROLL for (size_t j = 0; j < 8; j++) word |= row[j * ENTRY_WORDS + i] & digit->is[j + 1];
    ((hx_u32v *)out)[i] = word;
  }
}

/* The masked scan of a row, with the same digit in every lane, which can read an entry a vector at a time. */
static void scan_single(hx_field *out, const uint32_t *row, const hx_digit *digit, const hx_field *identity) {
  uint32_t entry[3][HX_FIELD_WORDS];
  for (size_t next = 0; next < ENTRY_WORDS; next += HX_LANES) {
    const size_t i = hx_min(next, ENTRY_WORDS - HX_LANES);
    hx_u32v words = {0};
    HX_CURVE_UNROLL for (size_t j = 0; j < 8; j++) {
      words |= (hx_u32v)hx_load_vector(row + j * ENTRY_WORDS + i) & digit->is[j + 1];
    }
    hx_store_vector((uint32_t *)entry + i, (hx_u8v)words);
  }
  const hx_lane_mask from_identity = digit->is[0] | HX_QUAD_MASK(0, 0, 0, 1);
  for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    const hx_u32v word = {entry[DIFFERENCE][i], entry[SUM][i], entry[PRODUCT][i]};
    out->words[i] = word | (identity->words[i] & from_identity);
  }
}

static void mul_single(hx_points *out, const hx_table *table, const uint8_t *scalar) {
  struct {
    hx_field chosen;
    hx_single sum;
    hx_strings digits;
    hx_digit digit;
  } work;
  /* Entries are halved, so the identity as an addend is (1/2, 1/2, 0, 1). Every entry takes that last 1. */
  hx_field identity = hx_field_small((hx_u32v)HX_QUAD(0, 0, 0, 1)), half;
  hx_field_set(&half, one_half);
  hx_field_add_signed(&identity, &identity, HX_QUAD(1, 1, 0, 0), &half);
  hx_digits_load(&work.digits, scalar, 0, HX_LANES);
  hx_single_identity(&work.sum);
  for (size_t step = 0; step < HX_DIGITS; step++) {
    if (step == HX_TABLE_ROWS) hx_single_double(&work.sum, 4);
    hx_digit_at(&work.digit, &work.digits, digit_of_step(step));
    scan_single(&work.chosen, row_of_step(table, step), &work.digit, &identity);
    hx_single_add(&work.sum, &work.chosen, &work.digit.negative);
  }
  hx_points_identity(out);
  hx_single_to_lane(out, 0, &work.sum);
  hx_wipe(&work, sizeof work);
}

void hx_table_mul(hx_points *out, const hx_table *table, const uint8_t *scalars, size_t stride, size_t count) {
  if (count == 1) {
    mul_single(out, table, scalars);
    return;
  }
  struct {
    hx_addends chosen;
    hx_strings digits;
    hx_digit digit;
  } work;
  hx_addends identity = {0};
  hx_field_set(&identity.sum, one_half);
  identity.difference = identity.sum;
  hx_digits_load(&work.digits, scalars, stride, count);
  hx_points_identity(out);
  for (size_t step = 0; step < HX_DIGITS; step++) {
    if (step == HX_TABLE_ROWS) hx_points_double(out, out, 4);
    hx_digit_at(&work.digit, &work.digits, digit_of_step(step));
    scan(&work.chosen, row_of_step(table, step), &work.digit, &identity);
    hx_addends_negate_where(&work.chosen, &work.digit.negative);
    hx_points_add_affine(out, out, &work.chosen);
  }
  hx_wipe(&work, sizeof work);
}
