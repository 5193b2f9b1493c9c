#include "replica/entry.h"
#include "aes/aes.h"
#include "backend/vector.h"
#include "ct.h"
#include "keccak/shake.h"

typedef struct {
  const uint8_t *bytes;
  size_t len;
} field;

#define TEXT(text) ((field){(const uint8_t *)(text), sizeof(text) - 1})

static void xof(uint8_t *out, size_t out_len, field label, field first, field second) {
  hx_sponge sponge;
  hx_sponge_start(&sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb_field(&sponge, label.bytes, label.len);
  hx_sponge_absorb_field(&sponge, first.bytes, first.len);
  hx_sponge_absorb_field(&sponge, second.bytes, second.len);
  hx_sponge_finish(&sponge, HX_SHAKE_SUFFIX);
  hx_sponge_squeeze(out, &sponge, out_len);
  hx_wipe(&sponge, sizeof sponge);
}

int hx_entry_inputs(uint8_t *inputs, size_t keyed, const uint8_t *keys, size_t keys_len, const uint32_t *ends,
                    size_t count) {
  const field kind = keyed ? TEXT("keyed") : TEXT("indexed");
  for (size_t i = 0, start = 0; i < count; start = ends[i++]) {
    if (ends[i] < start || ends[i] > keys_len) return HX_INVALID;
    const field key = {keys + start, ends[i] - start};
    xof(inputs + i * HX_ENTRY_INPUT_LEN, HX_ENTRY_INPUT_LEN, TEXT("replica1/input"), kind, key);
  }
  return HX_OK;
}

/* Writes the nonce and the ciphertext. The nonce depends on the record, so a changed record gets a new key stream. */
static void encrypt_record(uint8_t *out, field key, field record) {
  uint8_t cipher_key[HX_ENTRY_KEY_LEN];
  hx_aes_key cipher;
  xof(out, HX_ENTRY_NONCE_LEN, TEXT("replica1/nonce"), key, record);
  xof(cipher_key, sizeof cipher_key, TEXT("replica1/cipher"), key, (field){out, HX_ENTRY_NONCE_LEN});
  hx_aes_expand(&cipher, cipher_key, sizeof cipher_key);
  hx_aes_stream_xor(out + HX_ENTRY_NONCE_LEN, &cipher, 0, record.bytes, record.len);
  hx_wipe(cipher_key, sizeof cipher_key);
  hx_wipe(&cipher, sizeof cipher);
}

int hx_entry_seal(uint8_t *entries, size_t entries_len, const uint8_t *secrets, const uint8_t *records,
                  size_t records_len, const uint32_t *ends, size_t count) {
  for (size_t i = 0, start = 0; i < count; start = ends[i++]) {
    if (ends[i] < start || ends[i] > records_len) return HX_INVALID;
    const field record = {records + start, ends[i] - start};
    const uint64_t entry_len = (uint64_t)record.len + HX_ENTRY_HEADER_LEN + (record.len > 0 ? HX_ENTRY_NONCE_LEN : 0);
    if (entry_len > entries_len) return HX_INVALID;

    const uint8_t *secret = secrets + i * HX_ENTRY_SECRET_LEN;
    memcpy(entries, secret, HX_ENTRY_TAG_LEN);
    hx_store_u32(entries + HX_ENTRY_TAG_LEN, (uint32_t)record.len);
    if (record.len > 0)
      encrypt_record(entries + HX_ENTRY_HEADER_LEN, (field){secret + HX_ENTRY_TAG_LEN, HX_ENTRY_KEY_LEN}, record);
    entries += entry_len;
    entries_len -= (size_t)entry_len;
  }
  return entries_len == 0 ? HX_OK : HX_INVALID;
}
