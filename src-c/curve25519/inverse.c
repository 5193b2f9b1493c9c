#include "curve25519/inverse.h"
#include "curve25519/divsteps.h"

static const hx_modulus prime = {
    {0x3fffffed, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x3fffffff, 0x00007fff},
    0x286bca1b};

static void invert(hx_field *a, size_t lanes) {
  struct {
    hx_strings strings;
    hx_u32v excess; /* The multiple of 2^255, which is 19. */
    uint32_t words[9];
  } work = {0};
  hx_field_encode(&work.strings, a);
  for (size_t lane = 0; lane < lanes; lane++) {
    for (size_t i = 0; i < 8; i++) work.words[i] = work.strings.words[i][lane];
    work.words[8] = 0;
    hx_invert_words(work.words, &prime);
    for (size_t i = 0; i < 8; i++) work.strings.words[i][lane] = work.words[i];
    work.excess[lane] = work.words[7] >> 31 | work.words[8] << 1;
  }
  const hx_field wrapped = hx_field_small(work.excess * 19);
  hx_field_decode(a, &work.strings);
  hx_field_add(a, a, &wrapped); /* Magnitude 2. */
  hx_wipe(&work, sizeof work);
}

/* Montgomery's trick, with ones standing in for zeros. */
void hx_field_invert_all(hx_field *groups, size_t count) {
  const size_t group_count = hx_groups_of(count);
  const hx_field one = hx_field_one(), zero = {0};
  hx_field before[HX_INVERT_MAX / HX_LANES], running = one;
  for (size_t i = 0; i < group_count; i++) {
    const hx_lane_mask is_zero = hx_field_is_zero(&groups[i]);
    hx_field_select(&groups[i], is_zero, &one, &groups[i]);
    hx_field_select(&before[i], is_zero, &zero, &running);
    hx_field_mul(&running, &running, &groups[i]);
  }
  invert(&running, hx_min(count, HX_LANES));
  for (size_t i = group_count; i-- > 0;) {
    const hx_field group = groups[i];
    hx_field_mul(&groups[i], &running, &before[i]);
    hx_field_mul(&running, &running, &group);
  }
  hx_wipe(before, group_count * sizeof *before);
}
