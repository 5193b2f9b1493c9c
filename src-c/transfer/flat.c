#include "transfer/flat.h"
#include "aes/ring.h"
#include "backend/blocks.h"
#include "backend/plane.h"
#include "ct.h"

void hx_flat_hash(uint8_t *hashes, uint8_t *others, const uint8_t *rows, const uint8_t *delta, const uint8_t *keys,
                  uint64_t first_key, size_t skip, size_t tweaked, size_t paired, size_t count) {
  const size_t kind = tweaked ? HX_HASH_TMMO : HX_HASH_MMO;
  hx_aes_ring ring;
  hx_aes_ring_start(&ring, keys, (skip + count - 1) / HX_EXT_ROWS_PER_KEY + 1);
  for (size_t key = 0, row = 0; row < count; key++) {
    const size_t end = hx_min((key + 1) * HX_EXT_ROWS_PER_KEY - skip, count), at = row * HX_BLOCK_LEN;
    const uint64_t tweak = first_key * HX_EXT_ROWS_PER_KEY + skip + row;
    const hx_aes_key *pi = hx_aes_ring_key(&ring, key);
    hx_hash_blocks(hashes + at, kind, pi, tweak, rows + at, end - row);
    if (paired) {
      const hx_plane offset = hx_load_plane(delta);
      for (size_t i = at; i < end * HX_BLOCK_LEN; i += HX_BLOCK_LEN)
        hx_store_plane(others + i, hx_load_plane(rows + i) ^ offset);
      hx_hash_blocks(others + at, kind, pi, tweak, others + at, end - row);
    }
    row = end;
  }
}

void hx_flat_shift(uint8_t *rows, const uint8_t *bits, const uint8_t *offset, size_t count) {
  const hx_plane shift = hx_load_plane(offset);
  const hx_u32v shifts = (hx_u32v)hx_repeat_block((hx_block)shift);
  hx_u32v places = {0}; /* Each row's bit, in the first vector of eight rows. */
  for (uint32_t lane = 0; lane < HX_VECTOR_LEN / 4; lane++) places[lane] = 1U << lane / 4;
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const hx_u32v byte = (hx_u32v){0} + bits[i / 8];
    HX_UNROLL for (unsigned row = 0; row < 8; row += HX_BLOCK_LANES, rows += HX_VECTOR_LEN) {
      const hx_u32v masks = (hx_u32v)((byte & places << row) != 0);
      hx_store_vector(rows, hx_load_vector(rows) ^ (hx_u8v)(shifts & masks));
    }
  }
  for (; i < count; i++, rows += HX_BLOCK_LEN)
    hx_store_plane(rows, hx_load_plane(rows) ^ (shift & hx_mask_bit(bits, i)));
}
