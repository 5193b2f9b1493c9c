/* The kernels of X25519 (RFC 7748) and ristretto255 (RFC 9496), on flat batches of `count` items.
 *
 * They refuse what libsodium refuses. A kernel that returns an int returns HX_OK, or -1 - (2 i + reason) for the first
 * bad item i. Whether an item is bad is public. `generator` is the output of hx_curve_generator_table. */
#ifndef HX_CURVE25519_BATCH_H
#define HX_CURVE25519_BATCH_H
#include "curve25519/table.h"

#define HX_CURVE_MAX_COUNT 4096

/* The items that share one inversion. */
#define HX_CURVE_CHUNK 64

/* The reasons. */
#define HX_CURVE_BAD_POINT 0
#define HX_CURVE_IDENTITY 1

/* Clamps the scalars, and ignores a point's top bit. A point of small order is a bad point. */
HX_KERNEL int hx_x25519(HX_OUT(32 * count) out, HX_SECRET HX_IN(32 * count) scalars, HX_IN(32 * count) points,
                        HX_RANGE(0, HX_CURVE_MAX_COUNT) count);

/* Public keys. It clamps the scalars, so none is refused. */
HX_KERNEL void hx_x25519_base(HX_OUT(32 * count) out, HX_SECRET HX_IN(32 * count) scalars,
                              HX_IN_WORDS(HX_TABLE_WORDS) generator, HX_RANGE(0, HX_CURVE_MAX_COUNT) count);

/* These two ignore a scalar's top bit, and refuse a product that is the identity. A point may be the hash of a
 * secret, as in an oblivious PRF. */
HX_KERNEL int hx_ristretto_mul(HX_OUT(32 * count) out, HX_SECRET HX_IN(32 * count) scalars,
                               HX_SECRET HX_IN(32 * count) points, HX_RANGE(0, HX_CURVE_MAX_COUNT) count);

HX_KERNEL int hx_ristretto_mul_base(HX_OUT(32 * count) out, HX_SECRET HX_IN(32 * count) scalars,
                                    HX_IN_WORDS(HX_TABLE_WORDS) generator, HX_RANGE(0, HX_CURVE_MAX_COUNT) count);

/* hx_ristretto_mul with one scalar for every point. */
HX_KERNEL int hx_ristretto_scale(HX_OUT(32 * count) out, HX_SECRET HX_IN(32) scalar, HX_SECRET HX_IN(32 * count) points,
                                 HX_RANGE(0, HX_CURVE_MAX_COUNT) count);

/* The point of each 64 uniform bytes. */
HX_KERNEL void hx_ristretto_map(HX_OUT(32 * count) out, HX_SECRET HX_IN(64 * count) hashes,
                                HX_RANGE(0, HX_CURVE_MAX_COUNT) count);

#endif
