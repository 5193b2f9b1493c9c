/* The group ristretto255 (RFC 9496), on HX_LANES independent points at once. Protocols need only this header.
 *
 * Bytes come and go as (bytes, stride, count): lane i < count is the item at bytes + i * stride, and count is at most
 * HX_LANES. The other lanes read as zeros, and are not written. A stride of 0 gives every lane the same item.
 * A set of lanes is a uint32_t with bit i for lane i, and may be secret.
 *
 * Everything takes constant time in all but strides, counts and lane numbers. An output point may be an input. Points
 * and tables are large, and are the caller's to wipe; a table takes 30 KiB. */
#ifndef HX_CURVE25519_RISTRETTO_H
#define HX_CURVE25519_RISTRETTO_H
#include "curve25519/edwards.h"
#include "curve25519/scalar.h"
#include "curve25519/table.h"

#define HX_RISTRETTO_HASH_LEN 64

/* Returns the lanes whose bytes encode no point. They hold the identity, as do the lanes from count on. */
uint32_t hx_ristretto_decode(hx_points *out, const uint8_t *bytes, size_t stride, size_t count);

void hx_ristretto_encode(uint8_t *bytes, size_t stride, size_t count, const hx_points *points);

/* Encodes twice each point, which takes no square root, so that a whole batch shares one inversion. To encode a
 * product, multiply by hx_scalar_halve of the scalar. There are 1 to 256 points, HX_LANES to a group, and the groups
 * are overwritten. */
void hx_ristretto_encode_doubles(uint8_t *bytes, size_t stride, size_t count, hx_points *groups);

/* The RFC's map from HX_RISTRETTO_HASH_LEN uniform bytes. The lanes from count on hold points of no use. */
void hx_ristretto_from_hash(hx_points *out, const uint8_t *hashes, size_t stride, size_t count);

/* Returns the lanes below count that hold the identity. After decoding, those include the invalid ones. */
uint32_t hx_ristretto_identities(const hx_points *points, size_t count);

#endif
