#include "voprf/keys.h"
#include "curve25519/stack.h"

static const uint8_t zero[HX_SCALAR_LEN] = {0}, one[HX_SCALAR_LEN] = {1};

void hx_voprf_derive_key(uint8_t *secret_key, const uint8_t *seed, const uint8_t *info, size_t info_len, size_t mode) {
  const uint8_t counter = 0;
  uint8_t wide[HX_WIDE_SCALAR_LEN];
  hx_sha512 hash;
  hx_voprf_expand_start(&hash);
  hx_sha512_absorb(&hash, seed, HX_SCALAR_LEN);
  hx_voprf_absorb_field(&hash, info, info_len);
  hx_sha512_absorb(&hash, &counter, 1);
  hx_voprf_expand_finish(wide, &hash, 1, HX_VOPRF_TAG("DeriveKeyPair", mode));
  hx_scalar_reduce(secret_key, wide);
  hx_wipe(wide, sizeof wide);
  hx_curve_wipe_stack();
}

/* The scalar m of section 3.3.3. */
static void tweak_of(uint8_t out[HX_SCALAR_LEN], const uint8_t *info, size_t info_len) {
  hx_sha512 hash;
  hx_voprf_expand_start(&hash);
  HX_VOPRF_ABSORB_TEXT(&hash, "Info");
  hx_voprf_absorb_field(&hash, info, info_len);
  hx_voprf_scalar_finish(out, &hash, HX_VOPRF_MODE_POPRF);
}

int hx_voprf_server_key(uint8_t *tweaked_key, uint8_t *public_key, uint8_t *multiplier, const uint8_t *secret_key,
                        const uint8_t *info, size_t info_len, const uint32_t *generator, size_t mode) {
  struct {
    uint8_t tweak[HX_SCALAR_LEN], halved[HX_SCALAR_LEN];
    hx_points half;
  } work = {0};
  if (mode == HX_VOPRF_MODE_POPRF) tweak_of(work.tweak, info, info_len);
  hx_scalar_mul_add(tweaked_key, secret_key, one, work.tweak);
  memmove(multiplier, tweaked_key, HX_SCALAR_LEN);
  if (mode == HX_VOPRF_MODE_POPRF) hx_scalar_invert(multiplier, multiplier);
  hx_scalar_halve(work.halved, tweaked_key);
  hx_table_mul(&work.half, (const hx_table *)generator, work.halved, 0, 1);
  hx_ristretto_encode_doubles(public_key, 0, 1, &work.half);

  uint32_t valid = hx_scalar_is_reduced(secret_key) & ~hx_mask_same(secret_key, zero, HX_SCALAR_LEN) &
                   ~hx_mask_same(tweaked_key, zero, HX_SCALAR_LEN);
  HX_DECLASSIFY(&valid, sizeof valid, "the caller is told that its key was refused");
  hx_wipe(&work, sizeof work);
  hx_curve_wipe_stack();
  return valid ? HX_OK : HX_INVALID;
}

int hx_voprf_client_key(uint8_t *tweaked_key, const uint8_t *public_key, const uint8_t *info, size_t info_len,
                        const uint32_t *generator, size_t mode) {
  hx_points key, shift;
  hx_ristretto_decode(&key, public_key, 0, 1);
  if (hx_ristretto_identities(&key, 1)) return HX_INVALID;
  if (mode != HX_VOPRF_MODE_POPRF) {
    memmove(tweaked_key, public_key, HX_POINT_LEN);
    return HX_OK;
  }
  uint8_t tweak[HX_SCALAR_LEN];
  tweak_of(tweak, info, info_len);
  hx_table_mul(&shift, (const hx_table *)generator, tweak, 0, 1);
  hx_points_add(&key, &key, &shift);
  hx_ristretto_encode(tweaked_key, 0, 1, &key);
  return hx_ristretto_identities(&key, 1) ? HX_INVALID : HX_OK;
}
