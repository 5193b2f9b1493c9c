#include "mlkem/group.h"
#include "ct.h"

#define SHA3_256_RATE 136
#define SHA3_512_RATE 72

/* The two halves of the standard's G: rho or the shared secret, then the seed of the noise. */
typedef struct {
  uint8_t value[HX_MLKEM_SEED_LEN], noise_seed[HX_MLKEM_SEED_LEN];
} derived;

/* Sets out[i] = G(seeds[i] || tails[i]). */
static void derive(derived *out, const uint8_t *seeds, size_t seed_stride, const uint8_t *tails, size_t tail_stride,
                   size_t tail_len, size_t count) {
  hx_sponges sponges;
  hx_sponges_start(&sponges, SHA3_512_RATE, count);
  hx_sponges_absorb(&sponges, seeds, seed_stride, HX_MLKEM_SEED_LEN);
  hx_sponges_absorb(&sponges, tails, tail_stride, tail_len);
  hx_sponges_finish(&sponges, HX_SHA3_SUFFIX);
  hx_sponges_squeeze((uint8_t *)out, sizeof *out, &sponges, sizeof *out);
  hx_wipe(&sponges, sizeof sponges);
}

void hx_mlkem_group_hash(uint8_t *out, size_t out_stride, const hx_mlkem_public_key *keys, size_t key_stride,
                         size_t count) {
  hx_sponges sponges;
  hx_sponges_start(&sponges, SHA3_256_RATE, count);
  hx_sponges_absorb(&sponges, (const uint8_t *)keys, key_stride, sizeof *keys);
  hx_sponges_finish(&sponges, HX_SHA3_SUFFIX);
  hx_sponges_squeeze(out, out_stride, &sponges, HX_MLKEM_HASH_LEN);
  hx_wipe(&sponges, sizeof sponges);
}

/* Algorithm 16. */
void hx_mlkem_group_keygen(hx_mlkem_secret_key *keys, const uint8_t *seeds, size_t seed_stride, size_t count) {
  const uint8_t rank = HX_MLKEM_RANK;
  derived g[HX_MLKEM_GROUP];
  hx_poly matrices[HX_MLKEM_GROUP * HX_MATRIX_POLYS], noise[HX_MLKEM_GROUP * HX_PKE_KEYGEN_NOISE];
  derive(g, seeds, seed_stride, &rank, 0, sizeof rank, count);
  for (size_t i = 0; i < count; i++) HX_DECLASSIFY(g[i].value, sizeof g[i].value, "rho is published");
  hx_sample_matrices_vartime(matrices, g->value, sizeof *g, count);
  hx_sample_noise(noise, HX_PKE_KEYGEN_NOISE, g->noise_seed, sizeof *g, count);
  for (size_t i = 0; i < count; i++) {
    hx_pke_keygen(keys[i].public_key.t, keys[i].s, matrices + i * HX_MATRIX_POLYS, noise + i * HX_PKE_KEYGEN_NOISE);
    memcpy(keys[i].public_key.rho, g[i].value, HX_MLKEM_SEED_LEN);
    memcpy(keys[i].z, seeds + i * seed_stride + HX_MLKEM_SEED_LEN, HX_MLKEM_SEED_LEN);
  }
  hx_mlkem_group_hash(keys->hash, sizeof *keys, &keys->public_key, sizeof *keys, count);
  hx_wipe(g, sizeof g);
  hx_wipe(noise, sizeof noise);
}

/* Algorithm 17. */
void hx_mlkem_group_encaps(uint8_t *ciphertexts, size_t ciphertext_stride, uint8_t *secrets,
                           const hx_mlkem_public_key *keys, const hx_poly *matrices, const uint8_t *coins,
                           size_t coin_stride, size_t count) {
  struct {
    hx_poly noise[HX_MLKEM_GROUP * HX_PKE_ENCRYPT_NOISE];
    derived g[HX_MLKEM_GROUP];
    uint8_t hashes[HX_MLKEM_GROUP * HX_MLKEM_HASH_LEN];
  } s;
  hx_mlkem_group_hash(s.hashes, HX_MLKEM_HASH_LEN, keys, sizeof *keys, count);
  derive(s.g, coins, coin_stride, s.hashes, HX_MLKEM_HASH_LEN, HX_MLKEM_HASH_LEN, count);
  hx_sample_noise(s.noise, HX_PKE_ENCRYPT_NOISE, s.g->noise_seed, sizeof *s.g, count);
  for (size_t i = 0; i < count; i++) {
    hx_pke_encrypt(ciphertexts + i * ciphertext_stride, keys[i].t, matrices + i * HX_MATRIX_POLYS,
                   s.noise + i * HX_PKE_ENCRYPT_NOISE, coins + i * coin_stride);
    memcpy(secrets + i * HX_MLKEM_SECRET_LEN, s.g[i].value, HX_MLKEM_SECRET_LEN);
  }
  hx_wipe(&s, sizeof s);
}

/* Algorithm 18. Every secret starts as that of a rejection, J(z || ciphertext). */
void hx_mlkem_group_decaps(uint8_t *secrets, const hx_mlkem_secret_key *keys, const uint8_t *ciphertexts,
                           size_t count) {
  struct {
    hx_poly noise[HX_MLKEM_GROUP * HX_PKE_ENCRYPT_NOISE];
    hx_sponges sponges;
    derived g[HX_MLKEM_GROUP];
    uint8_t messages[HX_MLKEM_GROUP][HX_PKE_MESSAGE_LEN], expected[HX_MLKEM_CIPHERTEXT_LEN];
  } s;
  hx_sponges_start(&s.sponges, HX_SHAKE256_RATE, count);
  hx_sponges_absorb(&s.sponges, keys->z, sizeof *keys, sizeof keys->z);
  hx_sponges_absorb(&s.sponges, ciphertexts, HX_MLKEM_CIPHERTEXT_LEN, HX_MLKEM_CIPHERTEXT_LEN);
  hx_sponges_finish(&s.sponges, HX_SHAKE_SUFFIX);
  hx_sponges_squeeze(secrets, HX_MLKEM_SECRET_LEN, &s.sponges, HX_MLKEM_SECRET_LEN);

  hx_poly matrices[HX_MLKEM_GROUP * HX_MATRIX_POLYS];
  for (size_t i = 0; i < count; i++) {
    hx_pke_decrypt(s.messages[i], keys[i].s, ciphertexts + i * HX_MLKEM_CIPHERTEXT_LEN);
    HX_DECLASSIFY(keys[i].public_key.rho, HX_MLKEM_SEED_LEN, "rho is published");
  }
  derive(s.g, (const uint8_t *)s.messages, sizeof *s.messages, keys->hash, sizeof *keys, sizeof keys->hash, count);
  hx_sample_matrices_vartime(matrices, keys->public_key.rho, sizeof *keys, count);
  hx_sample_noise(s.noise, HX_PKE_ENCRYPT_NOISE, s.g->noise_seed, sizeof *s.g, count);
  for (size_t i = 0; i < count; i++) {
    hx_pke_encrypt(s.expected, keys[i].public_key.t, matrices + i * HX_MATRIX_POLYS, s.noise + i * HX_PKE_ENCRYPT_NOISE,
                   s.messages[i]);
    const uint32_t valid = hx_mask_same(s.expected, ciphertexts + i * HX_MLKEM_CIPHERTEXT_LEN, sizeof s.expected);
    uint8_t *secret = secrets + i * HX_MLKEM_SECRET_LEN;
    hx_select_bytes(secret, valid, s.g[i].value, secret, HX_MLKEM_SECRET_LEN);
  }
  hx_wipe(&s, sizeof s);
}
