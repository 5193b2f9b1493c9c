#include "deck/draw.h"
#include "deck/paper_batch.h"

/* Moves the t messages at the indices, in each transfer. */
HX_INLINE void gather_sized(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *indices,
                            size_t count, size_t n, size_t t, size_t len) {
  for (size_t i = 0; i < count; i++) hx_gather_items(out + i * t * len, messages, pads, i * n, indices + i * t, t, len);
}

static void gather(uint8_t *out, const uint8_t *messages, const uint8_t *pads, const uint32_t *indices, size_t count,
                   size_t n, size_t t, size_t len) {
  if (len == HX_BLOCK_LEN)
    gather_sized(out, messages, pads, indices, count, n, t, HX_BLOCK_LEN);
  else
    gather_sized(out, messages, pads, indices, count, n, t, len);
}

int hx_shuffle_each(uint32_t *orders, size_t count, size_t n, uint32_t done, const uint32_t *random, size_t words) {
  return hx_batch_fits(count, n) ? hx_shuffle_vartime(orders, count * n, n, done, random, words) : HX_INVALID;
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
  /* Members are listed first, since a branch on each would often be mispredicted. */
  enum { LIST = 1024 };
  uint32_t list[LIST];
  for (size_t first = 0; first < n; first += LIST) {
    size_t found = 0;
    for (size_t position = first; position < hx_min(first + LIST, n); position++) {
      list[found] = (uint32_t)position;
      found += set_has(set, order[position]);
    }
    for (size_t j = 0; j < found; j++) by_rank[set_rank(set, order[list[j]])] = list[j];
  }
  hx_wipe(list, hx_min(LIST, n) * sizeof *list);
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
  if (!hx_batch_is_valid(priorities, t, count, n) || !hx_batch_is_valid(orders, n, count, n)) return HX_INVALID;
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
  if (!hx_batch_is_valid(orders, n, count, n)) return HX_INVALID;
  gather(out, messages, pads, orders, count, n, n, len);
  return HX_OK;
}

int hx_gather_each(uint8_t *out, const uint8_t *messages, const uint32_t *positions, size_t count, size_t n, size_t t,
                   size_t len) {
  if (!hx_batch_is_valid(positions, t, count, n)) return HX_INVALID;
  gather(out, messages, NULL, positions, count, n, t, len);
  return HX_OK;
}
