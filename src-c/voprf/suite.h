/* The suite ristretto255-SHA512 of RFC 9497: its hashes, and the batched products that both parties compute. */
#ifndef HX_VOPRF_SUITE_H
#define HX_VOPRF_SUITE_H
#include "curve25519/ristretto.h"
#include "curve25519/sha512.h"
#include <stdbool.h>

#define HX_VOPRF_MODE_OPRF 0
#define HX_VOPRF_MODE_VOPRF 1
#define HX_VOPRF_MODE_POPRF 2

/* The RFC writes a length, and a position in a batch, in two bytes. */
#define HX_VOPRF_MAX_LEN 65535
#define HX_VOPRF_MAX_COUNT 65536

#define HX_VOPRF_OUTPUT_LEN 64
#define HX_VOPRF_PROOF_LEN 64

/* The products that share one inversion. */
#define HX_VOPRF_CHUNK 64

/* Private inputs, end to end: input i stops at ends[i]. Only mode poprf reads the public input, `info`. */
typedef struct {
  const uint8_t *bytes;
  const uint32_t *ends;
  const uint8_t *info;
  size_t info_len, mode;
} hx_voprf_inputs;

/* Whether `count` pieces of at most `max` each, which stop at these ends, make up exactly `total`. */
bool hx_voprf_check_ends(const uint32_t *ends, size_t count, size_t max, size_t total);

HX_INLINE size_t hx_voprf_start_of(const uint32_t *ends, size_t i) { return i > 0 ? ends[i - 1] : 0; }

/* Absorbs a string literal. */
#define HX_VOPRF_ABSORB_TEXT(hash, text) hx_sha512_absorb(hash, text, sizeof(text) - 1)

/* Absorbs a number as two bytes, big-endian. */
void hx_voprf_absorb_number(hx_sha512 *hash, size_t number);

/* Absorbs a length, and then that many bytes. */
void hx_voprf_absorb_field(hx_sha512 *hash, const uint8_t *bytes, size_t len);

/* A domain separation tag: a label, and then the RFC's contextString, which names the mode. */
typedef struct {
  uint8_t bytes[41], len;
} hx_voprf_tag;

/* The label is a string literal of at most 13 characters. */
#define HX_VOPRF_TAG(label, mode) hx_voprf_tag_of(label, sizeof(label) - 1, mode)
hx_voprf_tag hx_voprf_tag_of(const char *label, size_t len, size_t mode);

/* expand_message_xmd (RFC 9380, section 5.3.1) to 64 bytes. The caller absorbs the message between the two calls. Up to
 * HX_LANES expansions may finish together. */
void hx_voprf_expand_start(hx_sha512 *hash);
void hx_voprf_expand_finish(uint8_t *out, hx_sha512 *hashes, size_t count, hx_voprf_tag tag);

/* Ends an expansion as HashToScalar does. */
void hx_voprf_scalar_finish(uint8_t out[HX_SCALAR_LEN], hx_sha512 *hash, size_t mode);

/* These two encode up to HX_VOPRF_CHUNK products: of HashToGroup of the inputs from `first` on, or of encoded points.
 * Item i takes the scalar at scalars + i * stride. They return how many products are the identity, which is encoded as
 * zeros and is also what an invalid point gives. Which products those are is public. */
size_t hx_voprf_mul_inputs(uint8_t *out, const uint8_t *scalars, size_t stride, const hx_voprf_inputs *inputs,
                           size_t first, size_t count);
size_t hx_voprf_mul_points(uint8_t *out, const uint8_t *scalars, size_t stride, const uint8_t *points, size_t count);

/* The last hash of Finalize and Evaluate, for the inputs from `first` on and their unblinded elements. */
void hx_voprf_outputs(uint8_t *out, const hx_voprf_inputs *inputs, size_t first, size_t count, const uint8_t *elements);

#endif
