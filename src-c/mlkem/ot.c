#include "mlkem/ot.h"
#include "ct.h"
#include "mlkem/group.h"

#define FRACTION_LEN 32
#define FRACTION_DIGITS 12
#define FRACTIONS (HX_MLKEM_RANK * HX_POLY_TERMS / FRACTION_DIGITS)
#define SOURCE_LEN ((size_t)FRACTIONS * FRACTION_LEN)
#define LIMB_BITS 52

typedef struct {
  uint8_t rho[HX_MLKEM_SEED_LEN], r[2][HX_POLYS_LEN];
} request;

typedef struct {
  uint8_t ciphertexts[2][HX_MLKEM_CIPHERTEXT_LEN];
} reply;

typedef union {
  hx_poly polys[HX_MLKEM_RANK];
  int16_t digits[FRACTIONS][FRACTION_DIGITS];
} vector;

_Static_assert(sizeof(request) == HX_MLKEM_OT_REQUEST_LEN && sizeof(reply) == HX_MLKEM_OT_REPLY_LEN, "no padding");
_Static_assert(HX_MLKEM_KEY_SEED_LEN + SOURCE_LEN == HX_MLKEM_OT_RANDOMNESS_LEN, "a key's seed, then a decoy's source");
_Static_assert(HX_MLKEM_SECRET_KEY_LEN == HX_MLKEM_OT_STATE_LEN, "the state is a secret key");

/* ToVec. A fraction is five limbs of 52 bits, which leaves each room to be multiplied by q < 2^12, and a digit is what
 * is carried out of the top. Since 64 * q^12 < 2^147, uniform bytes give a vector within 2^-109 of uniform. */
static void to_vector(vector *out, const uint8_t source[SOURCE_LEN]) {
  for (size_t n = 0; n < FRACTIONS; n++) {
    const uint8_t *x = source + n * FRACTION_LEN;
    uint64_t limbs[5] = {hx_load_u64(x) << 4, hx_load_u64(x + 6), hx_load_u64(x + 12) >> 4, hx_load_u64(x + 19),
                         hx_load_u64(x + 24) >> 12};
    for (size_t digit = 0; digit < FRACTION_DIGITS; digit++) {
      uint64_t carry = 0;
      HX_UNROLL for (size_t j = 0; j < 5; j++) {
        limbs[j] = (limbs[j] & (((uint64_t)1 << LIMB_BITS) - 1)) * HX_MLKEM_Q + carry;
        carry = limbs[j] >> LIMB_BITS;
      }
      out->digits[n][digit] = (int16_t)carry;
    }
  }
}

/* The transfers that are worked on together, and the branch b that each is on. */
typedef struct {
  const uint8_t *sid;
  uint64_t number; /* Of its first transfer, in the hashes. */
  size_t first, count;
  hx_sponge_words b;
} group;

static group group_at(const uint8_t *sid, uint64_t origin, size_t first, size_t total) {
  return (group){.sid = sid, .number = origin + first, .first = first, .count = hx_min(total - first, HX_MLKEM_GROUP)};
}

static void take_choices(group *g, const uint8_t *choices) {
  for (size_t l = 0; l < g->count; l++) g->b[l] = hx_mask_bit(choices, g->first + l) & 1;
}

/* Starts XOF(label, sid, i, b, rho, ...). */
#define LABEL_LEN 9
static void start_hash(hx_sponges *sponges, const char label[LABEL_LEN], const group *g, const request *requests) {
  hx_sponges_start(sponges, HX_SHAKE256_RATE, g->count);
  hx_sponges_absorb_field(sponges, (const uint8_t *)label, 0, LABEL_LEN);
  hx_sponges_absorb_field(sponges, g->sid, 0, HX_MLKEM_OT_SID_LEN);
  hx_sponges_absorb_counter(sponges, g->number, 1);
  hx_sponges_absorb_numbers(sponges, g->b);
  hx_sponges_absorb_field(sponges, requests->rho, sizeof *requests, sizeof requests->rho);
}

/* Hk(b, r), where r is the given half of each request. */
static void hash_to_vectors(vector *out, const group *g, const request *requests, size_t half) {
  hx_sponges sponges;
  uint8_t sources[HX_MLKEM_GROUP][SOURCE_LEN];
  start_hash(&sponges, "ot1/kem-h", g, requests);
  hx_sponges_absorb_field(&sponges, requests->r[half], sizeof *requests, HX_POLYS_LEN);
  hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
  hx_sponges_squeeze((uint8_t *)sources, SOURCE_LEN, &sponges, SOURCE_LEN);
  for (size_t l = 0; l < g->count; l++) to_vector(out + l, sources[l]);
  hx_wipe(&sponges, sizeof sponges);
  hx_wipe(sources, sizeof sources);
}

static void derive_keys(uint8_t *keys, const group *g, const request *requests, const reply *replies,
                        const uint8_t *secrets) {
  hx_sponges sponges;
  start_hash(&sponges, "ot1/kem-k", g, requests);
  for (size_t b = 0; b < 2; b++) hx_sponges_absorb_field(&sponges, requests->r[b], sizeof *requests, HX_POLYS_LEN);
  for (size_t b = 0; b < 2; b++)
    hx_sponges_absorb_field(&sponges, replies->ciphertexts[b], sizeof *replies, HX_MLKEM_CIPHERTEXT_LEN);
  hx_sponges_absorb_field(&sponges, secrets, HX_MLKEM_SECRET_LEN, HX_MLKEM_SECRET_LEN);
  hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
  hx_sponges_squeeze(keys + g->first * HX_MLKEM_OT_KEY_LEN, HX_MLKEM_OT_KEY_LEN, &sponges, HX_MLKEM_OT_KEY_LEN);
  hx_wipe(&sponges, sizeof sponges);
}

/* Each request is built as if the choice were 0, with the decoy second, and then its halves are put in place. */
void hx_mlkem_ot_request(uint8_t *requests, uint8_t *state, const uint8_t *sid, const uint8_t *choices,
                         const uint8_t *randomness, size_t count, uint32_t first) {
  struct {
    group g;
    vector offsets[HX_MLKEM_GROUP], spare;
    uint8_t real[HX_POLYS_LEN];
  } s;
  for (size_t i = 0; i < count; i += HX_MLKEM_GROUP) {
    request *out = (request *)requests + i;
    hx_mlkem_secret_key *keys = (hx_mlkem_secret_key *)state + i;
    const uint8_t *fresh = randomness + i * HX_MLKEM_OT_RANDOMNESS_LEN;
    s.g = group_at(sid, first, i, count);
    take_choices(&s.g, choices);
    hx_mlkem_group_keygen(keys, fresh, HX_MLKEM_OT_RANDOMNESS_LEN, s.g.count);
    for (size_t l = 0; l < s.g.count; l++) {
      memcpy(out[l].rho, keys[l].public_key.rho, sizeof out->rho);
      to_vector(&s.spare, fresh + l * HX_MLKEM_OT_RANDOMNESS_LEN + HX_MLKEM_KEY_SEED_LEN);
      hx_polys_encode(out[l].r[1], s.spare.polys);
    }
    hash_to_vectors(s.offsets, &s.g, out, 1);
    for (size_t l = 0; l < s.g.count; l++) {
      hx_polys_decode(s.spare.polys, keys[l].public_key.t);
      for (size_t k = 0; k < HX_MLKEM_RANK; k++) hx_poly_subtract(s.spare.polys + k, s.offsets[l].polys + k);
      hx_polys_encode(s.real, s.spare.polys);
      const uint32_t choice = hx_mask_bit(choices, i + l);
      hx_select_bytes(out[l].r[0], choice, out[l].r[1], s.real, HX_POLYS_LEN);
      hx_select_bytes(out[l].r[1], choice, s.real, out[l].r[1], HX_POLYS_LEN);
    }
  }
  hx_wipe(&s, sizeof s);
}

/* The public keys (r_b + Hk(b, r_(1-b)), rho). */
static void keys_of_branch(hx_mlkem_public_key *keys, const group *g, const request *requests, size_t b) {
  vector offsets[HX_MLKEM_GROUP], r;
  hash_to_vectors(offsets, g, requests, 1 - b);
  for (size_t l = 0; l < g->count; l++) {
    hx_polys_decode(r.polys, requests[l].r[b]);
    for (size_t k = 0; k < HX_MLKEM_RANK; k++) hx_poly_add(r.polys + k, offsets[l].polys + k);
    hx_polys_encode(keys[l].t, r.polys);
    memcpy(keys[l].rho, requests[l].rho, sizeof keys->rho);
  }
}

int hx_mlkem_ot_reply(uint8_t *replies, uint8_t *keys0, uint8_t *keys1, const uint8_t *sid, const uint8_t *requests,
                      const uint8_t *coins, size_t count, uint32_t first) {
  const request *in = (const request *)requests;
  reply *out = (reply *)replies;
  for (size_t i = 0; i < count; i++)
    if (!hx_polys_are_canonical(in[i].r[0]) || !hx_polys_are_canonical(in[i].r[1])) return -1 - (int)i;
  hx_poly matrices[HX_MLKEM_GROUP * HX_MATRIX_POLYS]; /* Both branches have the same one. */
  hx_mlkem_public_key public_keys[HX_MLKEM_GROUP];
  uint8_t secrets[2][HX_MLKEM_GROUP * HX_MLKEM_SECRET_LEN];
  for (size_t i = 0; i < count; i += HX_MLKEM_GROUP) {
    group g = group_at(sid, first, i, count);
    hx_sample_matrices_vartime(matrices, in[i].rho, sizeof *in, g.count);
    for (size_t b = 0; b < 2; b++) {
      g.b = (hx_sponge_words){0} + b;
      keys_of_branch(public_keys, &g, in + i, b);
      hx_mlkem_group_encaps(out[i].ciphertexts[b], sizeof *out, secrets[b], public_keys, matrices,
                            coins + i * HX_MLKEM_OT_COINS_LEN + b * HX_MLKEM_COINS_LEN, HX_MLKEM_OT_COINS_LEN, g.count);
    }
    for (size_t b = 0; b < 2; b++) {
      g.b = (hx_sponge_words){0} + b;
      derive_keys(b ? keys1 : keys0, &g, in + i, out + i, secrets[b]);
    }
  }
  hx_wipe(secrets, sizeof secrets);
  return HX_OK;
}

void hx_mlkem_ot_finish(uint8_t *keys, const uint8_t *sid, const uint8_t *choices, const uint8_t *state,
                        const uint8_t *requests, const uint8_t *replies, size_t count, uint32_t first) {
  struct {
    group g;
    uint8_t chosen[HX_MLKEM_GROUP][HX_MLKEM_CIPHERTEXT_LEN], secrets[HX_MLKEM_GROUP * HX_MLKEM_SECRET_LEN];
  } s;
  for (size_t i = 0; i < count; i += HX_MLKEM_GROUP) {
    const reply *in = (const reply *)replies + i;
    s.g = group_at(sid, first, i, count);
    take_choices(&s.g, choices);
    for (size_t l = 0; l < s.g.count; l++)
      hx_select_bytes(s.chosen[l], hx_mask_bit(choices, i + l), in[l].ciphertexts[1], in[l].ciphertexts[0],
                      sizeof *s.chosen);
    hx_mlkem_group_decaps(s.secrets, (const hx_mlkem_secret_key *)state + i, (const uint8_t *)s.chosen, s.g.count);
    derive_keys(keys, &s.g, (const request *)requests + i, in, s.secrets);
  }
  hx_wipe(&s, sizeof s);
}
