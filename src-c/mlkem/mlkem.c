/* Every key of a batch is checked before any is used, so a failure leaves no secret in the outputs. */
#include "mlkem/mlkem.h"
#include "ct.h"
#include "mlkem/group.h"

void hx_mlkem_keygen(uint8_t *public_keys, uint8_t *secret_keys, const uint8_t *seeds, size_t count) {
  hx_mlkem_secret_key *keys = (hx_mlkem_secret_key *)secret_keys;
  for (size_t i = 0; i < count; i += HX_MLKEM_GROUP) {
    const size_t group = hx_min(count - i, HX_MLKEM_GROUP);
    hx_mlkem_group_keygen(keys + i, seeds + i * HX_MLKEM_KEY_SEED_LEN, HX_MLKEM_KEY_SEED_LEN, group);
    for (size_t j = i; j < i + group; j++) ((hx_mlkem_public_key *)public_keys)[j] = keys[j].public_key;
  }
}

int hx_mlkem_encaps(uint8_t *ciphertexts, uint8_t *secrets, const uint8_t *public_keys, const uint8_t *coins,
                    size_t count) {
  const hx_mlkem_public_key *keys = (const hx_mlkem_public_key *)public_keys;
  for (size_t i = 0; i < count; i++)
    if (!hx_polys_are_canonical(keys[i].t)) return -1 - (int)i;
  hx_poly matrices[HX_MLKEM_GROUP * HX_MATRIX_POLYS];
  for (size_t i = 0; i < count; i += HX_MLKEM_GROUP) {
    const size_t group = hx_min(count - i, HX_MLKEM_GROUP);
    hx_sample_matrices_vartime(matrices, keys[i].rho, sizeof *keys, group);
    hx_mlkem_group_encaps(ciphertexts + i * HX_MLKEM_CIPHERTEXT_LEN, HX_MLKEM_CIPHERTEXT_LEN,
                          secrets + i * HX_MLKEM_SECRET_LEN, keys + i, matrices, coins + i * HX_MLKEM_COINS_LEN,
                          HX_MLKEM_COINS_LEN, group);
  }
  return HX_OK;
}

int hx_mlkem_decaps(uint8_t *secrets, const uint8_t *secret_keys, const uint8_t *ciphertexts, size_t count) {
  const hx_mlkem_secret_key *keys = (const hx_mlkem_secret_key *)secret_keys;
  for (size_t i = 0; i < count; i += HX_MLKEM_GROUP) {
    const size_t group = hx_min(count - i, HX_MLKEM_GROUP);
    uint8_t hashes[HX_MLKEM_GROUP][HX_MLKEM_HASH_LEN];
    hx_mlkem_group_hash((uint8_t *)hashes, sizeof *hashes, &keys[i].public_key, sizeof *keys, group);
    for (size_t j = 0; j < group; j++) {
      uint32_t intact = hx_mask_same(hashes[j], keys[i + j].hash, HX_MLKEM_HASH_LEN);
      HX_DECLASSIFY(&intact, sizeof intact, "it depends on the public half of the key alone, and is reported");
      if (!intact) return -1 - (int)(i + j);
    }
  }
  for (size_t i = 0; i < count; i += HX_MLKEM_GROUP) {
    hx_mlkem_group_decaps(secrets + i * HX_MLKEM_SECRET_LEN, keys + i, ciphertexts + i * HX_MLKEM_CIPHERTEXT_LEN,
                          hx_min(count - i, HX_MLKEM_GROUP));
  }
  return HX_OK;
}
