#include "transfer/listed.h"
#include "ct.h"
#include "keccak/batch.h"

void hx_listed_oracle(uint8_t *out, const uint8_t *prefix, size_t prefix_len, uint64_t first, const uint32_t *numbers,
                      const uint8_t *rows, size_t bands, size_t count) {
  const size_t row_len = bands * HX_BLOCK_LEN;
  hx_sponge shared;
  hx_sponge_start(&shared, HX_SHAKE256_RATE);
  hx_sponge_absorb(&shared, prefix, prefix_len);
  hx_sponges sponges;
  for (size_t i = 0; i < count; i += HX_SPONGE_LANES) {
    hx_sponges_fork(&sponges, &shared, count - i);
    hx_sponge_words indices = {0};
    for (size_t lane = 0; lane < sponges.lanes; lane++) indices[lane] = first + numbers[i + lane];
    hx_sponges_absorb_numbers(&sponges, indices);
    hx_sponges_absorb_field(&sponges, rows + i * row_len, row_len, row_len);
    hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
    hx_sponges_squeeze(out + i * HX_BLOCK_LEN, HX_BLOCK_LEN, &sponges, HX_BLOCK_LEN);
  }
  hx_wipe(&sponges, sizeof sponges);
}
