#include "replica/entry.h"
#include "aes/aes.h"
#include "backend/vector.h"
#include "ct.h"
#include "keccak/batch.h"

typedef struct {
  const uint8_t *bytes;
  size_t len;
} field;

#define TEXT(text) ((field){(const uint8_t *)(text), sizeof(text) - 1})

/* Several XOFs, whose messages may differ in length. Each is absorbed alone, and all share the last permutation, which
 * for most keys and records is the only one. */
typedef struct {
  hx_sponges together;
  hx_sponge alone;
} xofs;

static void start_xofs(xofs *group, size_t count) {
  hx_sponges_start(&group->together, HX_SHAKE256_RATE, count);
  group->together.at = HX_SHAKE256_RATE;
}

static hx_sponge labelled(field label) {
  hx_sponge sponge;
  hx_sponge_start(&sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb_field(&sponge, label.bytes, label.len);
  return sponge;
}

static void set_xof(xofs *group, size_t lane, const hx_sponge *prefix, field first, field second) {
  hx_sponge *sponge = &group->alone;
  *sponge = *prefix;
  hx_sponge_absorb_field(sponge, first.bytes, first.len);
  hx_sponge_absorb_field(sponge, second.bytes, second.len);
  hx_sponge_finish(sponge, HX_SHAKE_SUFFIX);
  for (size_t i = 0; i < 25; i++) group->together.words[i][lane] = sponge->lanes[i];
}

static int ends_fit(const uint32_t *ends, size_t count, size_t len) {
  for (size_t i = 0, start = 0; i < count; start = ends[i++])
    if (ends[i] < start || ends[i] > len) return 0;
  return 1;
}

static field item_at(const uint8_t *items, const uint32_t *ends, size_t i) {
  const size_t start = i > 0 ? ends[i - 1] : 0;
  return (field){items + start, ends[i] - start};
}

int hx_entry_inputs(uint8_t *inputs, size_t keyed, const uint8_t *keys, size_t keys_len, const uint32_t *ends,
                    size_t count) {
  if (!ends_fit(ends, count, keys_len)) return HX_INVALID;
  const field kind = keyed ? TEXT("keyed") : TEXT("indexed");
  const hx_sponge prefix = labelled(TEXT("replica1/input"));
  xofs group;
  for (size_t first = 0; first < count; first += HX_SPONGE_LANES) {
    start_xofs(&group, count - first);
    for (size_t l = 0; l < group.together.lanes; l++) set_xof(&group, l, &prefix, kind, item_at(keys, ends, first + l));
    hx_sponges_squeeze(inputs + first * HX_ENTRY_INPUT_LEN, HX_ENTRY_INPUT_LEN, &group.together, HX_ENTRY_INPUT_LEN);
  }
  hx_wipe(&group, sizeof group);
  return HX_OK;
}

static uint64_t entry_len(field record) {
  return (uint64_t)record.len + HX_ENTRY_HEADER_LEN + (record.len > 0 ? HX_ENTRY_NONCE_LEN : 0);
}

static field key_at(const uint8_t *secrets, size_t i) {
  return (field){secrets + i * HX_ENTRY_SECRET_LEN + HX_ENTRY_TAG_LEN, HX_ENTRY_KEY_LEN};
}

int hx_entry_seal(uint8_t *entries, size_t entries_len, const uint8_t *secrets, const uint8_t *records,
                  size_t records_len, const uint32_t *ends, size_t count) {
  if (!ends_fit(ends, count, records_len)) return HX_INVALID;
  uint64_t total_len = 0;
  for (size_t i = 0; i < count; i++) total_len += entry_len(item_at(records, ends, i));
  if (total_len != entries_len) return HX_INVALID;

  const hx_sponge nonce_prefix = labelled(TEXT("replica1/nonce")), cipher_prefix = labelled(TEXT("replica1/cipher"));
  xofs group;
  hx_aes_key cipher;
  uint8_t nonces[HX_SPONGE_LANES][HX_ENTRY_NONCE_LEN], cipher_keys[HX_SPONGE_LANES][HX_ENTRY_KEY_LEN];
  for (size_t first = 0; first < count; first += HX_SPONGE_LANES) {
    const size_t lanes = hx_min(count - first, HX_SPONGE_LANES);
    /* The nonce depends on the record, so a changed record gets a new key stream. */
    start_xofs(&group, lanes);
    for (size_t l = 0; l < lanes; l++)
      set_xof(&group, l, &nonce_prefix, key_at(secrets, first + l), item_at(records, ends, first + l));
    hx_sponges_squeeze((uint8_t *)nonces, HX_ENTRY_NONCE_LEN, &group.together, HX_ENTRY_NONCE_LEN);

    hx_sponges_fork(&group.together, &cipher_prefix, lanes);
    hx_sponges_absorb_field(&group.together, key_at(secrets, first).bytes, HX_ENTRY_SECRET_LEN, HX_ENTRY_KEY_LEN);
    hx_sponges_absorb_field(&group.together, (uint8_t *)nonces, HX_ENTRY_NONCE_LEN, HX_ENTRY_NONCE_LEN);
    hx_sponges_finish(&group.together, HX_SHAKE_SUFFIX);
    hx_sponges_squeeze((uint8_t *)cipher_keys, HX_ENTRY_KEY_LEN, &group.together, HX_ENTRY_KEY_LEN);

    for (size_t l = 0; l < lanes; l++) {
      const field record = item_at(records, ends, first + l);
      memcpy(entries, secrets + (first + l) * HX_ENTRY_SECRET_LEN, HX_ENTRY_TAG_LEN);
      hx_store_u32(entries + HX_ENTRY_TAG_LEN, (uint32_t)record.len);
      if (record.len > 0) {
        memcpy(entries + HX_ENTRY_HEADER_LEN, nonces[l], HX_ENTRY_NONCE_LEN);
        hx_aes_expand(&cipher, cipher_keys[l], HX_ENTRY_KEY_LEN);
        hx_aes_stream_xor(entries + HX_ENTRY_HEADER_LEN + HX_ENTRY_NONCE_LEN, &cipher, 0, record.bytes, record.len);
      }
      entries += (size_t)entry_len(record);
    }
  }
  hx_wipe(&group, sizeof group);
  hx_wipe(&cipher, sizeof cipher);
  hx_wipe(cipher_keys, sizeof cipher_keys);
  return HX_OK;
}
