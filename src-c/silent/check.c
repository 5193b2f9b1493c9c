#include "silent/check.h"
#include "backend/clmul.h"
#include "ct.h"
#include "extension/field.h"
#include "extension/masked.h"

enum { GROUP_BLOCKS = HX_CHACHA_GROUP_LEN / HX_BLOCK_LEN, SPAN_LEN = HX_SILENT_SPAN * HX_BLOCK_LEN };
enum { RUN_LEN = HX_SILENT_RUN * SPAN_LEN };

static void add_to(uint8_t *sum, hx_plane term) { hx_store_plane(sum, hx_load_plane(sum) ^ term); }

/* Writes the coefficients of a run of spans from number `span` on, but before `end`, and returns their length. */
HX_INLINE size_t coefficients_of(uint8_t coefficients[RUN_LEN], const uint8_t *seed, size_t span, size_t end) {
  enum { GROUPS = SPAN_LEN / HX_CHACHA_GROUP_LEN };
  const size_t spans = hx_min(HX_SILENT_RUN, end - span);
  hx_silent_stream(coefficients, seed, (uint32_t)span * GROUPS, spans * GROUPS);
  return spans * SPAN_LEN;
}

#if defined(HX_HARDWARE_CRYPTO)

HX_INLINE hx_plane weigh(const uint8_t *leaves, const uint8_t *seed, size_t first, size_t count, int wide) {
  uint8_t coefficients[RUN_LEN];
  hx_products sum = {0};
  for (size_t span = first; span < first + count; span += HX_SILENT_RUN) {
    const size_t len = coefficients_of(coefficients, seed, span, first + count);
    for (size_t at = 0; at < len; at += HX_VECTOR_LEN, leaves += HX_VECTOR_LEN)
      hx_clmul_add(&sum, (hx_u64v)hx_load_vector(leaves), (hx_u64v)hx_load_vector(coefficients + at), wide);
  }
  return (hx_plane)hx_field_reduce(&sum, wide);
}

void hx_silent_weigh(uint8_t *sum, const uint8_t *leaves, const uint8_t *seed, size_t first, size_t count) {
  add_to(sum, hx_clmul_is_wide() ? weigh(leaves, seed, first, count, 1) : weigh(leaves, seed, first, count, 0));
}

#else

/* Without a carry-less multiply, this uses that the coefficients are public. For each byte of its coefficient, a leaf
 * is added to the bucket that the byte names. The sum is then that of X^i times the buckets that have bit i. */
void hx_silent_weigh(uint8_t *sum, const uint8_t *leaves, const uint8_t *seed, size_t first, size_t count) {
  uint8_t coefficients[RUN_LEN];
  hx_plane buckets[HX_BLOCK_LEN][256] = {0};
  for (size_t span = first; span < first + count; span += HX_SILENT_RUN) {
    const size_t len = coefficients_of(coefficients, seed, span, first + count);
    for (size_t at = 0; at < len; at += HX_BLOCK_LEN, leaves += HX_BLOCK_LEN) {
      const hx_plane leaf = hx_load_plane(leaves);
      HX_UNROLL for (size_t byte = 0; byte < HX_BLOCK_LEN; byte++) buckets[byte][coefficients[at + byte]] ^= leaf;
    }
  }
  hx_plane total = {0};
  for (size_t byte = HX_BLOCK_LEN; byte-- > 0;) {
    for (size_t bit = 128; bit > 0; bit /= 2) {
      total = hx_field_times_x(total);
      for (size_t low = 0; low < bit; low++) {
        total ^= buckets[byte][bit + low];
        buckets[byte][low] ^= buckets[byte][bit + low];
      }
    }
  }
  add_to(sum, total);
  hx_wipe(buckets, sizeof buckets);
}

#endif

/* The stream is computed at a secret place as fast as at any other, so only the last step needs masks. */
void hx_silent_weigh_holes(uint8_t *sum, const uint8_t *cots, const uint8_t *seed, size_t depth, size_t trees) {
  uint8_t group[HX_CHACHA_GROUP_LEN];
  for (uint32_t tree = 0; tree < trees; tree++, cots += depth * HX_BLOCK_LEN) {
    const uint32_t leaf = tree << depth | hx_silent_hole(cots, depth);
    hx_silent_stream(group, seed, leaf / GROUP_BLOCKS, 1);
    for (uint32_t i = 0; i < GROUP_BLOCKS; i++)
      hx_xor_if(sum, hx_mask_equal(i, leaf % GROUP_BLOCKS), group + i * HX_BLOCK_LEN, HX_BLOCK_LEN);
  }
  hx_wipe(group, sizeof group);
}

void hx_silent_pack(uint8_t *sum, const uint8_t *cots) {
  hx_plane total = {0};
  for (size_t i = HX_SILENT_CHECK_COTS; i-- > 0;)
    total = hx_field_times_x(total) ^ hx_load_plane(cots + i * HX_BLOCK_LEN);
  add_to(sum, total);
}
