#include "keyed/build.h"
#include "aes/aes.h"
#include "ct.h"
#include "keccak/batch.h"
#include <stdbool.h>

HX_INLINE size_t start_of(const uint32_t *ends, size_t i) { return i ? ends[i - 1] : 0; }
HX_INLINE size_t length_of(const uint32_t *ends, size_t i) { return ends[i] - start_of(ends, i); }

/* Whether the items lie in order within len bytes, with none longer than max_len. */
static bool items_fit(const uint32_t *ends, size_t count, size_t len, size_t max_len) {
  for (size_t i = 0; i < count; i++) {
    if (ends[i] > len || ends[i] < start_of(ends, i) || length_of(ends, i) > max_len) return false;
  }
  return true;
}

/* Whether the rows exist. They are scattered, so this also asks for them early. */
static bool prefetch_rows(const uint8_t *table, size_t rows, size_t row_len, const uint32_t *indices, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (indices[i] >= rows) return false;
    __builtin_prefetch(table + indices[i] * row_len);
    __builtin_prefetch(table + indices[i] * row_len + row_len - 1);
  }
  return true;
}

/* The sponges' lanes move in step, so they take keys of one length. */
typedef struct {
  hx_sponges sponges;
  uint8_t pieces[HX_SPONGE_LANES][HX_KEYED_DIGEST_LEN];
  size_t keys[HX_SPONGE_LANES];
  size_t count;
} key_group;

/* Leaves each key's digest in its piece. */
static void hash_group(key_group *group, const hx_sponge *prefix, const uint8_t *keys, const uint32_t *ends) {
  const size_t key_len = length_of(ends, group->keys[0]);
  const size_t stride = sizeof group->pieces[0];
  uint8_t *pieces = (uint8_t *)group->pieces;
  hx_sponges_fork(&group->sponges, prefix, group->count);
  hx_store_u32(pieces, (uint32_t)key_len);
  hx_sponges_absorb(&group->sponges, pieces, 0, sizeof(uint32_t));
  for (size_t at = 0; at < key_len; at += stride) {
    const size_t step = hx_min(stride, key_len - at);
    for (size_t l = 0; l < group->count; l++)
      memcpy(group->pieces[l], keys + start_of(ends, group->keys[l]) + at, step);
    hx_sponges_absorb(&group->sponges, pieces, stride, step);
  }
  hx_sponges_finish(&group->sponges, HX_SHAKE_SUFFIX);
  hx_sponges_squeeze(pieces, stride, &group->sponges, HX_KEYED_DIGEST_LEN);
}

int hx_keyed_locate_batch(uint32_t *indices, uint8_t *mask_keys, const uint8_t *salt, size_t segment,
                          const uint8_t *keys, size_t keys_len, const uint32_t *ends, size_t count) {
  if (!items_fit(ends, count, keys_len, keys_len)) return HX_INVALID;
  hx_sponge prefix;
  key_group group;
  bool hashed[HX_KEYED_BATCH] = {false};
  hx_keyed_start(&prefix, salt);
  for (size_t first = 0; first < count; first++) {
    if (hashed[first]) continue;
    group.keys[0] = first;
    group.count = 1;
    for (size_t i = first + 1; i < count && group.count < HX_SPONGE_LANES; i++) {
      if (length_of(ends, i) == length_of(ends, first)) group.keys[group.count++] = i;
    }
    hash_group(&group, &prefix, keys, ends);
    for (size_t l = 0; l < group.count; l++) {
      const size_t i = group.keys[l];
      hx_keyed_split(indices + 3 * i, mask_keys + HX_KEYED_MASK_KEY_LEN * i, group.pieces[l], segment);
      hashed[i] = true;
    }
  }
  hx_wipe(&group, sizeof group);
  return HX_OK;
}

/* XORs record i into a row, with its length. */
static void xor_record(uint8_t *row, const uint8_t *records, const uint32_t *ends, size_t i) {
  const size_t len = length_of(ends, i);
  hx_store_u32(row + HX_KEYED_CHECK_LEN, hx_load_u32(row + HX_KEYED_CHECK_LEN) ^ (uint32_t)len);
  if (len > 0) hx_xor_bytes(row + HX_KEYED_HEADER_LEN, row + HX_KEYED_HEADER_LEN, records + start_of(ends, i), len);
}

int hx_keyed_place(uint8_t *table, size_t rows, size_t row_len, const uint32_t *homes, const uint8_t *mask_keys,
                   const uint8_t *records, size_t records_len, const uint32_t *ends, size_t count) {
  if (!items_fit(ends, count, records_len, row_len - HX_KEYED_HEADER_LEN)) return HX_INVALID;
  if (!prefetch_rows(table, rows, row_len, homes, count)) return HX_INVALID;
  hx_aes_key mask;
  for (size_t i = 0; i < count; i++) {
    uint8_t *home = table + homes[i] * row_len;
    memset(home, 0, row_len);
    xor_record(home, records, ends, i);
    hx_aes_expand(&mask, mask_keys + HX_KEYED_MASK_KEY_LEN * i, HX_KEYED_MASK_KEY_LEN);
    hx_aes_stream_xor(home, &mask, 0, home, row_len);
  }
  hx_wipe(&mask, sizeof mask);
  return HX_OK;
}

int hx_keyed_verify(uint8_t *scratch, const uint8_t *table, size_t rows, size_t row_len, const uint32_t *indices,
                    const uint8_t *mask_keys, const uint8_t *records, size_t records_len, const uint32_t *ends,
                    size_t count) {
  if (!items_fit(ends, count, records_len, row_len - HX_KEYED_HEADER_LEN)) return HX_INVALID;
  if (!prefetch_rows(table, rows, row_len, indices, 3 * count)) return HX_INVALID;
  uint8_t difference = 0;
  for (size_t i = 0; i < count; i++, indices += 3) {
    const uint8_t *const three[3] = {table + indices[0] * row_len, table + indices[1] * row_len,
                                     table + indices[2] * row_len};
    hx_keyed_combine(scratch, three, row_len, mask_keys + HX_KEYED_MASK_KEY_LEN * i);
    xor_record(scratch, records, ends, i);
    for (size_t at = 0; at < row_len; at++) difference |= scratch[at];
  }
  hx_wipe(scratch, row_len);
  HX_DECLASSIFY(&difference, sizeof difference, "it is zero for every table that is served");
  return difference ? HX_INVALID : HX_OK;
}
