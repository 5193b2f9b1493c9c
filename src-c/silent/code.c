#include "silent/code.h"
#include "backend/plane.h"

enum { WEIGHT = 10, ROW_LEN = 24, GROUPS = HX_SILENT_SPAN * ROW_LEN / HX_CHACHA_GROUP_LEN };

/* A field of a row times 16, which is its place in the secret, among other bits that the caller masks off. */
HX_INLINE uint32_t offset_of(const uint8_t *row, size_t field) {
  const size_t bit = field * HX_SILENT_MAX_SECRET_BITS, byte = hx_min(bit / 8, ROW_LEN - 4), shift = bit - 8 * byte;
  const uint32_t word = hx_load_u32(row + byte);
  return shift < 4 ? word << (4 - shift) : word >> (shift - 4);
}

void hx_silent_encode(uint8_t *out, const uint8_t *leaves, const uint8_t *secret, const uint8_t *seed,
                      size_t secret_bits, size_t first, size_t count) {
  const uint32_t mask = ((uint32_t)HX_BLOCK_LEN << secret_bits) - HX_BLOCK_LEN;
  uint8_t rows[HX_SILENT_RUN * HX_SILENT_SPAN][ROW_LEN];
  for (size_t done = 0; done < count; done += HX_SILENT_RUN) {
    const size_t spans = hx_min(HX_SILENT_RUN, count - done);
    hx_silent_stream((uint8_t *)rows, seed, (uint32_t)(first + done) * GROUPS, spans * GROUPS);
    for (size_t i = 0; i < spans * HX_SILENT_SPAN; i++, leaves += HX_BLOCK_LEN, out += HX_BLOCK_LEN) {
      /* These loads already overlap: prefetching them is slower, and huge pages change nothing. */
      hx_plane sum = hx_load_plane(leaves);
      HX_UNROLL for (size_t field = 0; field < WEIGHT; field++) {
        sum ^= hx_load_plane(secret + (offset_of(rows[i], field) & mask));
      }
      hx_store_plane(out, sum);
    }
  }
}
