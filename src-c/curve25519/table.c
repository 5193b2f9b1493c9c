/* A row serves two digits: the odd digits are summed first and multiplied by 16, and the even ones added to that. */
#include "curve25519/table.h"
#include "curve25519/digits.h"
#include "curve25519/inverse.h"
#include "curve25519/quad.h"
#include "curve25519/single.h"

#define ENTRY_WORDS (3 * HX_PACKED_WORDS)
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

/* Digit k of each string. */
HX_INLINE hx_u32v packed_digit(const hx_strings *strings, size_t k) {
  const size_t word = k * HX_PACKED_BITS / 32, shift = k * HX_PACKED_BITS % 32;
  hx_u32v bits = strings->words[word] >> shift;
  if (shift > 0 && word < 7) bits |= strings->words[word + 1] << (32 - shift);
  return bits & ((1U << HX_PACKED_BITS) - 1);
}

/* Stores the representative below p, which does not depend on how a was computed, and so not on the back end. */
static void store(hx_table *table, size_t group, size_t part, const hx_field *a) {
  hx_strings strings;
  hx_field_encode(&strings, a);
  HX_ROLLED for (size_t i = 0; i < HX_PACKED_WORDS; i++) {
    const hx_u32v word = packed_digit(&strings, 2 * i) | packed_digit(&strings, 2 * i + 1) << 16;
    for (size_t lane = 0; lane < HX_LANES; lane++) slot(table, group, lane, part)[i] = word[lane];
  }
}

static void load(hx_field *out, hx_table *table, size_t group, size_t part) {
  hx_packed_field packed;
  for (size_t lane = 0; lane < HX_LANES; lane++)
    for (size_t i = 0; i < HX_PACKED_WORDS; i++) packed.words[i][lane] = slot(table, group, lane, part)[i];
  hx_field_unpack(out, &packed);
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
    store(out, group, SUM, &part);
    hx_field_sub(&part, &half_y, &half_x);
    store(out, group, DIFFERENCE, &part);
    hx_field_mul(&part, &half_x, &half_y);
    hx_field_mul(&part, &part, &four_d);
    store(out, group, PRODUCT, &part);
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

/* The masked scan of a row, with a digit in each lane. The identity's entry is (half, half, 0). */
static void scan(hx_addends *out, const uint32_t *row, const hx_digit *digit, const hx_field *half) {
  hx_packed_field packed;
  HX_ROLLED for (size_t part = SUM; part <= PRODUCT; part++, row += HX_PACKED_WORDS) {
    for (size_t i = 0; i < HX_PACKED_WORDS; i++) {
      hx_u32v word = {0};
      HX_CURVE_UNROLL for (size_t j = 0; j < 8; j++) word |= row[j * ENTRY_WORDS + i] & digit->is[j + 1];
      packed.words[i] = word;
    }
    hx_field *field = (hx_field *)out + part;
    hx_field_unpack(field, &packed);
    if (part != PRODUCT) hx_field_select(field, digit->is[0], half, field);
  }
}

/* The masked scan of a row, with the same digit in every lane, which can read an entry a vector at a time. */
static void scan_single(hx_field *out, const uint32_t *row, const hx_digit *digit, const hx_field *identity) {
  uint32_t entry[3][HX_PACKED_WORDS];
  for (size_t next = 0; next < ENTRY_WORDS; next += HX_LANES) {
    const size_t i = hx_min(next, ENTRY_WORDS - HX_LANES);
    hx_u32v words = {0};
    HX_CURVE_UNROLL for (size_t j = 0; j < 8; j++) {
      words |= (hx_u32v)hx_load_vector(row + j * ENTRY_WORDS + i) & digit->is[j + 1];
    }
    hx_store_vector((uint32_t *)entry + i, (hx_u8v)words);
  }
  hx_packed_field packed;
  for (size_t i = 0; i < HX_PACKED_WORDS; i++)
    packed.words[i] = (hx_u32v){entry[DIFFERENCE][i], entry[SUM][i], entry[PRODUCT][i]};
  hx_field_unpack(out, &packed);
  hx_field_select(out, digit->is[0] | HX_QUAD_MASK(0, 0, 0, 1), identity, out);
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
  hx_field half;
  hx_field_set(&half, one_half);
  hx_digits_load(&work.digits, scalars, stride, count);
  hx_points_identity(out);
  for (size_t step = 0; step < HX_DIGITS; step++) {
    if (step == HX_TABLE_ROWS) hx_points_double(out, out, 4);
    hx_digit_at(&work.digit, &work.digits, digit_of_step(step));
    scan(&work.chosen, row_of_step(table, step), &work.digit, &half);
    hx_addends_negate_where(&work.chosen, &work.digit.negative);
    hx_points_add_affine(out, out, &work.chosen);
  }
  hx_wipe(&work, sizeof work);
}
