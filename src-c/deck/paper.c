#include "deck/paper.h"
#include "deck/draw.h"
#include "deck/helix.h"
#include "deck/item.h"
#include "deck/order.h"

/* How many messages ahead a gather asks for memory. */
#define LOOKAHEAD 32

HX_INLINE int fits(size_t count, size_t each) { return (uint64_t)count * each <= HX_MAX_ROWS; }

/* Whether a batch is within the limit, and its `each` numbers for a transfer are below n. */
static int is_valid(const uint32_t *numbers, size_t each, size_t count, size_t n) {
  return fits(count, n) && fits(count, each) && hx_all_below(numbers, count * each, n);
}

/* out[j] = messages[indices[j]], XOR pads[indices[j]] unless pads is null, in each transfer. */
HX_INLINE void gather_sized(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *indices,
                            size_t count, size_t n, size_t t, size_t len) {
  for (size_t i = 0; i < count; i++, indices += t) {
    for (size_t j = 0; j < t; j++, out += len) {
      if (j + LOOKAHEAD < t) {
        const size_t ahead = (i * n + indices[j + LOOKAHEAD]) * len;
        hx_prefetch_item(messages + ahead, len);
        if (pads) hx_prefetch_item(pads + ahead, len);
      }
      const size_t from = (i * n + indices[j]) * len;
      if (pads) hx_xor_item(out, messages + from, pads + from, len);
      else hx_copy_item(out, messages + from, len);
    }
  }
}

static void gather(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *indices, size_t count,
                   size_t n, size_t t, size_t len) {
  if (len == HX_BLOCK_LEN) gather_sized(out, messages, pads, indices, count, n, t, HX_BLOCK_LEN);
  else gather_sized(out, messages, pads, indices, count, n, t, len);
}

void hx_retrieve(uint8_t *out, const uint8_t *filtered, const uint8_t *kept, size_t len) {
  hx_xor_bytes(out, filtered, kept, len);
}

/* Helix. */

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

int hx_helix_query(uint32_t *helper_shares, const uint32_t *indices, const uint32_t *sender_shares, size_t count,
                   size_t n) {
  if (!is_valid(indices, 1, count, n) || !is_valid(sender_shares, 1, count, n)) return HX_INVALID;
  for (size_t i = 0; i < count; i++)
    helper_shares[i] = hx_helix_position(hx_repeat_word(indices[i]), n, hx_repeat_word(sender_shares[i]))[0];
  return HX_OK;
}

HX_INLINE hx_block masked(hx_block block, uint32_t mask) {
  typedef uint32_t four_words __attribute__((vector_size(HX_BLOCK_LEN)));
  return (hx_block)((four_words)block & mask);
}

/* Up to a block of bytes, padded with zeros. */
HX_INLINE hx_block load_strip(const uint8_t *from, size_t width) {
  if (width == HX_BLOCK_LEN) return hx_load_block(from);
  hx_block block = {0};
  hx_copy_item((uint8_t *)&block, from, width);
  return block;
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
        columns[j] = load_strip(messages + start + j * len, width);
        if (pads) columns[j] ^= load_strip(pads + start + j * len, width);
      }
      const hx_block *swapped = swap_levels(columns, columns + n, n, shares[i]);
      for (size_t j = 0; j < n; j++) hx_copy_item(out + start + j * len, (const uint8_t *)&swapped[j], width);
    }
  }
  hx_wipe(columns, 2 * n * sizeof *columns);
}

static void swap_by_address(uint8_t *out, const uint8_t *messages, const uint8_t *pads, uint32_t share, size_t n,
                            size_t len) {
  uint32_t indices[2048];
  const size_t group = sizeof indices / sizeof *indices;
  for (size_t first = 0; first < n; first += group) {
    const size_t size = hx_min(group, n - first);
    hx_helix_order(indices, size, (uint32_t)first, n, share);
    gather(out + first * len, messages, pads, indices, 1, n, size, len);
  }
  hx_wipe(indices, sizeof indices);
}

/* Null pads are no pads. */
int hx_helix_respond(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *shares, size_t count,
                     size_t n, size_t len) {
  if (!is_valid(shares, 1, count, n)) return HX_INVALID;
  if (n == 2 && len == HX_BLOCK_LEN) {
    hx_block columns[2 * 2];
    swap_obliviously(out, columns, messages, pads, shares, count, 2, HX_BLOCK_LEN);
  } else if (n <= HX_MAX_OBLIVIOUS_N) {
    hx_block columns[2 * HX_MAX_OBLIVIOUS_N];
    swap_obliviously(out, columns, messages, pads, shares, count, n, len);
  } else {
    for (size_t i = 0, at = 0; i < count; i++, at += n * len)
      swap_by_address(out + at, messages + at, pads ? pads + at : NULL, shares[i], n, len);
  }
  return HX_OK;
}

int hx_tbcs(uint8_t *out, const uint8_t *messages, const uint32_t *shares, size_t count, size_t n, size_t len) {
  return hx_helix_respond(out, messages, NULL, shares, count, n, len);
}

HX_INLINE void pick_blocks(uint8_t *out, const uint8_t *messages, const uint32_t *indices, size_t count, size_t n) {
  for (size_t i = 0; i < count; i++) {
    hx_block picked = {0};
    for (uint32_t j = 0; j < n; j++, messages += HX_BLOCK_LEN)
      picked |= masked(hx_load_block(messages), hx_mask_equal(hx_barrier(j), indices[i]));
    hx_store_block(out + i * HX_BLOCK_LEN, picked);
  }
}

static void pick_bytes(uint8_t *out, const uint8_t *messages, uint32_t index, size_t n, size_t len) {
  memset(out, 0, len);
  for (uint32_t j = 0; j < n; j++, messages += len)
    hx_select_bytes(out, hx_mask_equal(hx_barrier(j), index), messages, out, len);
}

int hx_pick(uint8_t *out, const uint8_t *messages, const uint32_t *indices, size_t count, size_t n, size_t len) {
  if (!is_valid(indices, 1, count, n)) return HX_INVALID;
  if (len != HX_BLOCK_LEN) {
    for (size_t i = 0; i < count; i++) pick_bytes(out + i * len, messages + i * n * len, indices[i], n, len);
  } else if (n == 2) {
    pick_blocks(out, messages, indices, count, 2);
  } else {
    pick_blocks(out, messages, indices, count, n);
  }
  return HX_OK;
}

/* Priority. */

int hx_shuffle_each(uint32_t *orders, size_t count, size_t n, uint32_t done, const uint32_t *random, size_t words) {
  return fits(count, n) ? hx_shuffle_vartime(orders, count * n, n, done, random, words) : HX_INVALID;
}

/* A set of indices, in pairs of words: 32 bits of membership, and the number of members before them. */
HX_INLINE uint32_t set_has(const uint32_t *set, size_t index) { return set[index / 32 * 2] >> index % 32 & 1; }

HX_INLINE size_t set_rank(const uint32_t *set, size_t index) {
  const uint32_t *pair = set + index / 32 * 2;
  return pair[1] + (uint32_t)__builtin_popcount(pair[0] & ((1U << index % 32) - 1));
}

/* Inverts one order at t points. Their set is far smaller than a whole inverse, and stays in cache. */
HX_INLINE int find_positions(uint32_t *positions, uint32_t *scratch, const uint32_t *priorities, const uint32_t *order,
                             size_t n, size_t t) {
  const size_t set_words = 2 * ((n + 31) / 32);
  uint32_t *set = scratch, *by_rank = scratch + set_words, members = 0;
  memset(set, 0, set_words * sizeof *set);
  for (size_t j = 0; j < t; j++) set[(size_t)priorities[j] / 32 * 2] |= 1U << priorities[j] % 32;
  for (size_t at = 0; at < set_words; at += 2) {
    set[at + 1] = members;
    members += (uint32_t)__builtin_popcount(set[at]);
  }
  if (members != t) return HX_INVALID;
  for (uint32_t position = 0; position < n; position++)
    if (set_has(set, order[position])) by_rank[set_rank(set, order[position])] = position;
  for (size_t j = 0; j < t; j++) positions[j] = by_rank[set_rank(set, priorities[j])];
  return HX_OK;
}

/* The same for n <= 32, where the whole inverse is as small as the set. */
HX_INLINE int find_few_positions(uint32_t *positions, uint8_t inverse[32], const uint32_t *priorities,
                                 const uint32_t *order, size_t n, size_t t) {
  for (size_t position = 0; position < n; position++) inverse[order[position]] = (uint8_t)position;
  uint32_t seen = 0;
  for (size_t j = 0; j < t; j++) {
    if (seen >> priorities[j] & 1) return HX_INVALID;
    seen |= 1U << priorities[j];
    positions[j] = inverse[priorities[j]];
  }
  return HX_OK;
}

int hx_priority_query(uint32_t *positions, uint32_t *scratch, const uint32_t *priorities, const uint32_t *orders,
                      size_t count, size_t n, size_t t) {
  if (!is_valid(priorities, t, count, n) || !is_valid(orders, n, count, n)) return HX_INVALID;
  uint8_t inverse[32] = {0};
  int status = HX_OK;
  for (size_t i = 0; i < count && status == HX_OK; i++, positions += t, priorities += t, orders += n) {
    status = n <= sizeof inverse ? find_few_positions(positions, inverse, priorities, orders, n, t)
                                 : find_positions(positions, scratch, priorities, orders, n, t);
  }
  hx_wipe(inverse, sizeof inverse);
  return status;
}

int hx_priority_respond(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *orders,
                        size_t count, size_t n, size_t len) {
  if (!is_valid(orders, n, count, n)) return HX_INVALID;
  gather(out, messages, pads, orders, count, n, n, len);
  return HX_OK;
}

int hx_gather_each(uint8_t *out, const uint8_t *messages, const uint32_t *positions, size_t count, size_t n, size_t t,
                   size_t len) {
  if (!is_valid(positions, t, count, n)) return HX_INVALID;
  gather(out, messages, NULL, positions, count, n, t, len);
  return HX_OK;
}
