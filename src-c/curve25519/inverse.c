#include "curve25519/inverse.h"
#include "curve25519/divsteps.h"

static const hx_modulus prime = {
    {0x3fffffed, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x00007fff},
    0x286bca1b};

/* The inverse of lane 0, in every lane, at magnitude 2. */
static void invert_first(hx_field *a) {
  struct {
    hx_strings strings;
    uint32_t words[9];
  } work = {0};
  hx_field_encode(&work.strings, a);
  for (size_t i = 0; i < 8; i++) work.words[i] = work.strings.words[i][0];
  hx_invert_words(work.words, &prime);
  for (size_t i = 0; i < 8; i++) work.strings.words[i] = hx_lanes_of(work.words[i]);
  const uint32_t excess = work.words[7] >> 31 | work.words[8] << 1; /* The multiple of 2^255, which is 19. */
  const hx_field wrapped = hx_field_small(hx_lanes_of(excess * 19));
  hx_field_decode(a, &work.strings);
  hx_field_add(a, a, &wrapped);
  hx_wipe(&work, sizeof work);
}

/* Inverts the first `lanes` lanes, where none of the lanes is zero. Each multiplies itself by its partner at distance
 * 1, then 2, then 4, so that all end with the whole product, and each with the product of the others. */
static void invert_lanes(hx_field *a, size_t lanes) {
  hx_field others = hx_field_one(), partner;
  for (size_t distance = 1; distance < lanes; distance *= 2) {
    HX_ROLLED for (size_t lane = 0; lane < HX_LANES; lane++) hx_field_move_lane(&partner, lane, a, lane ^ distance);
    hx_field_mul(&others, &others, &partner);
    hx_field_mul(a, a, &partner);
  }
  invert_first(a);
  hx_field_mul(a, a, &others);
}

/* Montgomery's trick, with ones standing in for zeros, and for the lanes past the count. */
void hx_field_invert_all(hx_field *groups, size_t count) {
  const size_t group_count = hx_groups_of(count);
  const hx_field one = hx_field_one(), zero = {0};
  hx_field before[HX_INVERT_MAX / HX_LANES], running = one;
  for (size_t i = 0; i < group_count; i++) {
    const hx_lane_mask unused = hx_lanes_from_bits(UINT32_MAX << hx_min(count - i * HX_LANES, HX_LANES));
    const hx_lane_mask is_zero = hx_field_is_zero(&groups[i]) | unused;
    hx_field_select(&groups[i], is_zero, &one, &groups[i]);
    hx_field_select(&before[i], is_zero, &zero, &running);
    hx_field_mul(&running, &running, &groups[i]);
  }
  invert_lanes(&running, hx_min(count, HX_LANES));
  for (size_t i = group_count; i-- > 0;) {
    const hx_field group = groups[i];
    hx_field_mul(&groups[i], &running, &before[i]);
    hx_field_mul(&running, &running, &group);
  }
  hx_wipe(before, group_count * sizeof *before);
}
