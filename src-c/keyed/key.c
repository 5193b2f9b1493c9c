#include "keyed/key.h"
#include "aes/aes.h"
#include "backend/vector.h"
#include "ct.h"

void hx_keyed_start(hx_sponge *sponge, const uint8_t *salt) {
  static const uint8_t label[] = "lookup1/key";
  hx_sponge_start(sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb_field(sponge, label, sizeof label - 1);
  hx_sponge_absorb_field(sponge, salt, HX_KEYED_SALT_LEN);
}

void hx_keyed_split(uint32_t *indices, uint8_t *mask_key, const uint8_t *digest, size_t segment) {
  /* Scaling leaves a bias below 2^-34. No secrecy rests on these being uniform, and rejection would time the key. */
  for (size_t s = 0; s < 3; s++, digest += sizeof(uint64_t)) {
    const uint64_t low = (uint64_t)hx_load_u32(digest) * segment;
    const uint64_t high = (uint64_t)hx_load_u32(digest + 4) * segment;
    indices[s] = (uint32_t)(s * segment + ((high + (low >> 32)) >> 32));
  }
  memcpy(mask_key, digest, HX_KEYED_MASK_KEY_LEN);
}

void hx_keyed_combine(uint8_t *out, const uint8_t *const rows[3], size_t row_len, const uint8_t *mask_key) {
  hx_aes_key mask;
  hx_aes_expand(&mask, mask_key, HX_KEYED_MASK_KEY_LEN);
  hx_aes_stream_xor(out, &mask, 0, rows[0], row_len);
  for (size_t s = 1; s < 3; s++) hx_xor_bytes(out, out, rows[s], row_len);
  hx_wipe(&mask, sizeof mask);
}

void hx_keyed_locate(uint32_t *indices, uint8_t *mask_key, const uint8_t *salt, size_t segment, const uint8_t *key,
                     size_t key_len) {
  hx_sponge sponge;
  uint8_t digest[HX_KEYED_DIGEST_LEN];
  hx_keyed_start(&sponge, salt);
  hx_sponge_absorb_field(&sponge, key, key_len);
  hx_sponge_finish(&sponge, HX_SHAKE_SUFFIX);
  hx_sponge_squeeze(digest, &sponge, sizeof digest);
  hx_keyed_split(indices, mask_key, digest, segment);
  hx_wipe(&sponge, sizeof sponge);
  hx_wipe(digest, sizeof digest);
}

void hx_keyed_unmask(uint8_t *out, const uint8_t *rows, size_t row_len, const uint8_t *mask_key) {
  const uint8_t *const three[3] = {rows, rows + row_len, rows + 2 * row_len};
  hx_keyed_combine(out, three, row_len, mask_key);
  uint32_t check = 0;
  for (size_t i = 0; i < HX_KEYED_CHECK_LEN; i += 4) check |= hx_load_u32(out + i);
  const uint8_t present = (uint8_t)hx_mask_zero(check);
  for (size_t i = 0; i < row_len; i++) out[i] &= present;
  out[0] = present & 1;
}
