/* The Diffie-Hellman agreement under all three protocols: the sender has a and A = a*G, the receiver has an x for each
 * transfer, and a key is a hash of the transcript and of a*x*G. Transfers go HX_LANES at a time; `lanes` is how many
 * are in use. */
#ifndef HX_BASEOT_AGREEMENT_H
#define HX_BASEOT_AGREEMENT_H
#include "baseot/protocols.h"
#include "curve25519/ristretto.h"
#include "curve25519/stack.h"
#include "keccak/batch.h"

/* The public fields of a key's hash. */
typedef struct {
  hx_sponge prefix; /* The label and the session id. */
  const uint8_t *offer;
  size_t offer_points;
  const uint8_t *request;
  size_t request_points; /* For each transfer. */
  const uint8_t *salt;   /* Or null. */
  size_t first;          /* The number of the transfer that `request` starts with. */
} hx_transcript;

/* A sponge that has taken the start of XOF(label, sid, ...). The macro puts "ot1/" before a literal label. */
hx_sponge hx_agreement_prefix(const uint8_t *label, size_t label_len, const uint8_t sid[HX_BASEOT_SID_LEN]);
#define HX_AGREEMENT_PREFIX(label, sid) hx_agreement_prefix((const uint8_t *)"ot1/" label, sizeof "ot1/" label - 1, sid)

/* Starts XOF(label, sid, i, b, ...) in as many sponges as it can of the `left` that remain: sponge l takes
 * i = first + l and b = branches[l], which may be secret. */
void hx_agreement_tag(hx_sponges *sponges, const hx_sponge *prefix, size_t first, const uint32_t *branches,
                      size_t left);

/* Decodes a peer's points first + l * step into each lane l < lanes. A step of 0 gives them all one point.
 * Returns HX_OK, or -1 - j for the first point j that is invalid or the identity. */
int hx_agreement_decode(hx_points *out, const uint8_t *message, size_t first, size_t step, size_t lanes);

/* The lanes whose choice has the given bit set. */
uint32_t hx_agreement_lanes_with_bit(const uint32_t *choices, size_t bit, size_t lanes);

/* Multiplies by the sender's scalar. */
void hx_agreement_mul(hx_points *out, const hx_points *points, const uint8_t secret[HX_BASEOT_SECRET_LEN],
                      size_t lanes);

/* Sets every lane to the sender's scalar times a point of its own offer. */
void hx_agreement_mul_offered(hx_points *out, const uint8_t point[HX_POINT_LEN],
                              const uint8_t secret[HX_BASEOT_SECRET_LEN]);

/* Multiplies the table's point by the receiver's scalars of the transfers from `first` on. */
void hx_agreement_table_mul(hx_points *out, const hx_table *table, const uint8_t *secret, size_t first, size_t lanes);

/* Writes key(i, branch) for the transfers from `first` on, into the sender's keys for a batch of `count`. */
void hx_agreement_sender_keys(uint8_t *keys, const hx_transcript *transcript, const hx_points *shared, size_t branch,
                              size_t first, size_t count);

/* Writes key(i, choices[i]) for a whole batch. Fails as hx_agreement_decode does, on A. */
int hx_agreement_receiver_keys(uint8_t *keys, const hx_transcript *transcript, const uint8_t *secret,
                               const uint32_t *choices, size_t count);

#endif
