#include "backend/blocks.h"
#include "deck/deal.h"
#include "deck/helix.h"
#include "deck/paper_batch.h"

/* How many blocks ahead a scan asks for memory. */
#define SCAN_AHEAD 256

/* The messages that a large swap takes at a time. */
#define TILE 256
_Static_assert(TILE <= HX_MAX_OBLIVIOUS_N, "a large swap has a whole tile");

int hx_draw_shares(uint32_t *words, size_t count, size_t n) {
  const uint32_t threshold = (0 - (uint32_t)n) % (uint32_t)n;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t product = (uint64_t)words[i] * n;
    uint32_t fair = (uint32_t)product >= threshold;
    HX_DECLASSIFY(&fair, sizeof fair, "that a word was dropped says nothing of those that were kept");
    words[kept] = (uint32_t)(product >> 32);
    kept += fair;
  }
  return (int)kept;
}

void hx_cut_shares(uint32_t *words, size_t count, size_t bits) {
  const size_t pieces = 32 / bits, drawn = (count + pieces - 1) / pieces;
  /* The lowest piece goes last, since it takes its word's place. */
  for (size_t piece = pieces; piece-- > 0;) {
    const size_t first = hx_min(piece * drawn, count), size = hx_min(drawn, count - first);
    for (size_t i = 0; i < size; i++) words[first + i] = words[i] >> (piece * bits) & ((1U << bits) - 1);
  }
}

int hx_helix_query(uint32_t *helper_shares, const uint32_t *indices, const uint32_t *sender_shares, size_t count,
                   size_t n) {
  if (!hx_batch_is_valid(indices, 1, count, n) || !hx_batch_is_valid(sender_shares, 1, count, n)) return HX_INVALID;
  size_t i = 0;
  for (; i + HX_WORD_LANES <= count; i += HX_WORD_LANES) {
    const hx_u32v index = (hx_u32v)hx_load_vector(indices + i), share = (hx_u32v)hx_load_vector(sender_shares + i);
    hx_store_vector(helper_shares + i, (hx_u8v)hx_helix_position(index, n, share));
  }
  for (; i < count; i++)
    helper_shares[i] = hx_helix_position(hx_repeat_word(indices[i]), n, hx_repeat_word(sender_shares[i]))[0];
  return HX_OK;
}

HX_INLINE hx_block masked(hx_block block, uint32_t mask) {
  typedef uint32_t four_words __attribute__((vector_size(HX_BLOCK_LEN)));
  return (hx_block)((four_words)block & mask);
}

/* Swaps a column of n blocks, and returns which of the two arrays holds the result. The Helix orders form a group, so
 * each bit of the share is a level that is applied or not: it swaps sibling subtrees if it is in the low part, and
 * rotates whole trees if it is in the high part. */
HX_INLINE const hx_block *swap_levels(hx_block *column, hx_block *spare, size_t n, uint32_t share) {
  for (size_t level = 0, bit = 1; bit < n; level++, bit *= 2) {
    const uint32_t mask = hx_mask(share >> level);
    const size_t flip = bit & hx_helix_low_bits(n), turn = bit ^ flip;
    for (size_t j = 0; j < n; j++) {
      const size_t other = (j + turn < n ? j + turn : j + turn - n) ^ flip;
      spare[j] = column[j] ^ masked(column[j] ^ column[other], mask);
    }
    hx_block *const swapped = spare;
    spare = column;
    column = swapped;
  }
  return column;
}

/* The swap in constant time, a strip of one block from every message at a time. */
HX_INLINE void swap_obliviously(uint8_t *out, hx_block *columns, const uint8_t *messages, const uint8_t *pads,
                                const uint32_t *shares, size_t count, size_t n, size_t len) {
  for (size_t i = 0; i < count; i++) {
    for (size_t at = 0; at < len; at += HX_BLOCK_LEN) {
      const size_t start = i * n * len + at, width = hx_min(HX_BLOCK_LEN, len - at);
      for (size_t j = 0; j < n; j++) {
        columns[j] = hx_load_padded(messages + start + j * len, width);
        if (pads) columns[j] ^= hx_load_padded(pads + start + j * len, width);
      }
      const hx_block *swapped = swap_levels(columns, columns + n, n, shares[i]);
      for (size_t j = 0; j < n; j++) hx_copy_item(out + start + j * len, (const uint8_t *)&swapped[j], width);
    }
  }
  hx_wipe(columns, 2 * n * sizeof *columns);
}

/* The swap of two blocks, which is Supersonic OT's. It runs backwards, as the last pads drawn may still be in cache. */
static void swap_pairs(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *shares,
                       size_t count) {
  const size_t len = HX_BLOCK_LEN;
  for (size_t i = count; i-- > 0;) {
    const size_t at = i * 2 * len;
    const hx_block first = hx_load_block(messages + at) ^ hx_load_block(pads + at);
    const hx_block second = hx_load_block(messages + at + len) ^ hx_load_block(pads + at + len);
    const hx_block change = masked(first ^ second, hx_mask(shares[i]));
    hx_store_block(out + at, first ^ change);
    hx_store_block(out + at + len, second ^ change);
  }
}

/* A tile of positions draws on about one tile of messages, scrambled in a way that defeats the processor's prefetching.
 * So while it swaps one tile, this asks for the next in address order. */
HX_INLINE void swap_by_address(uint8_t *out, const uint8_t *messages, const uint8_t *pads, uint32_t share, size_t n,
                               size_t len) {
  uint32_t indices[TILE];
  const hx_u32v between_tiles = hx_repeat_word(share & ~(hx_helix_low_bits(n) & (TILE - 1)));
  for (size_t first = 0; first < n; first += TILE) {
    const size_t size = hx_min(TILE, n - first);
    const size_t next = hx_min(hx_helix_index(hx_repeat_word(first + TILE), n, between_tiles)[0], n - TILE);
    hx_helix_order(indices, size, (uint32_t)first, n, share);
    for (size_t j = 0; j < size; j++, out += len) {
      __builtin_prefetch(messages + (next + j) * len);
      if (pads) __builtin_prefetch(pads + (next + j) * len);
      hx_move_masked(out, messages, pads, indices[j] * len, len);
    }
  }
  hx_wipe(indices, sizeof indices);
}

/* Null pads are no pads. */
int hx_helix_respond(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *shares, size_t count,
                     size_t n, size_t len) {
  if (!hx_batch_is_valid(shares, 1, count, n)) return HX_INVALID;
  if (n == 2 && len == HX_BLOCK_LEN && pads) {
    swap_pairs(out, messages, pads, shares, count);
  } else if (n <= HX_MAX_OBLIVIOUS_N) {
    hx_block columns[2 * HX_MAX_OBLIVIOUS_N];
    swap_obliviously(out, columns, messages, pads, shares, count, n, len);
  } else {
    for (size_t i = 0, at = 0; i < count; i++, at += n * len) {
      if (pads && len == HX_BLOCK_LEN)
        swap_by_address(out + at, messages + at, pads + at, shares[i], n, HX_BLOCK_LEN);
      else
        swap_by_address(out + at, messages + at, pads ? pads + at : NULL, shares[i], n, len);
    }
  }
  return HX_OK;
}

int hx_tbcs(uint8_t *out, const uint8_t *messages, const uint32_t *shares, size_t count, size_t n, size_t len) {
  return hx_helix_respond(out, messages, NULL, shares, count, n, len);
}

/* ORs the message at `index` into out. An index from n on, which may have wrapped from below zero, picks nothing. */
static void pick(uint8_t *out, const uint8_t *messages, uint32_t index, size_t n, size_t len) {
  uint32_t j = 0;
  if (len == HX_BLOCK_LEN) {
    hx_u32v distance = hx_repeat_word(index), picked = {0};
    for (uint32_t lane = 0; lane < HX_WORD_LANES; lane++) distance[lane] -= lane / 4;
    for (; j + HX_BLOCK_LANES <= n; j += HX_BLOCK_LANES, distance -= HX_BLOCK_LANES) {
      if (n - j > SCAN_AHEAD) __builtin_prefetch(messages + (j + SCAN_AHEAD) * len);
      picked |= (hx_u32v)hx_load_vector(messages + j * len) & (hx_u32v)(distance == 0);
    }
    hx_store_block(out, hx_load_block(out) | hx_sum_blocks((hx_u64v)picked));
  }
  for (; j < n; j++) hx_select_bytes(out, hx_mask_equal(hx_barrier(j), index), messages + j * len, out, len);
}

int hx_pick(uint8_t *out, const uint8_t *messages, const uint32_t *indices, size_t count, size_t n, size_t len) {
  if (!hx_batch_is_valid(indices, 1, count, n)) return HX_INVALID;
  if (n == 2 && len == HX_BLOCK_LEN) {
    for (size_t i = 0; i < count; i++, messages += 2 * len) {
      if (2 * (count - i) > SCAN_AHEAD) __builtin_prefetch(messages + SCAN_AHEAD * len);
      const hx_block first = hx_load_block(messages), second = hx_load_block(messages + len);
      hx_store_block(out + i * len, first ^ masked(first ^ second, hx_mask(indices[i])));
    }
  } else {
    memset(out, 0, count * len);
    for (size_t i = 0; i < count; i++) pick(out + i * len, messages + i * n * len, indices[i], n, len);
  }
  return HX_OK;
}

int hx_pick_from_part(uint8_t *out, const uint8_t *part, size_t size, uint32_t first, const uint32_t *index, size_t n,
                      size_t len) {
  if (!hx_all_below(index, 1, n)) return HX_INVALID;
  if (first == 0) memset(out, 0, len);
  pick(out, part, *index - first, size, len);
  return HX_OK;
}

void hx_retrieve(uint8_t *out, const uint8_t *filtered, const uint8_t *kept, size_t len) {
  hx_xor_bytes(out, filtered, kept, len);
}
