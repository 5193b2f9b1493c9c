/* The receiver's side of one-server retrieval: encrypting a request, and decrypting a row.
 *
 * The caller expands the seed and the public polynomials, with the SHAKE256 that a receiver already has. `secret` and
 * `coins` are that output as it comes: the kernels turn it into the ternary secret and the binomial errors. */
#ifndef HX_LATTICE_RECEIVER_H
#define HX_LATTICE_RECEIVER_H
#include "lattice/params.h"
#include "replica/shape.h"

/* The random bytes behind a secret, and behind one error. */
#define HX_LATTICE_SECRET_LEN 8192
#define HX_LATTICE_COINS_LEN 6

/* Makes key i of a request: alpha_i s + e + 2^25 tau(s), packed. */
HX_KERNEL void hx_lattice_make_key(HX_OUT(HX_LATTICE_KEY_LEN) key, HX_IN(HX_LATTICE_KEY_LEN) polynomial,
                                   HX_SECRET HX_IN(HX_LATTICE_SECRET_LEN) secret,
                                   HX_SECRET HX_IN(HX_LATTICE_DEGREE *HX_LATTICE_COINS_LEN) coins, HX_RANGE(0, 1) i);

/* Makes the first count coefficients of a s + e, which hide that many rows of a selector. They are secret: with the
 * selector, they show its row. A polynomial must meet a secret only once. */
HX_KERNEL void hx_lattice_make_pads(HX_OUT_WORDS(count) pads, HX_IN(HX_LATTICE_ROW_POLYNOMIAL_LEN) polynomial,
                                    HX_SECRET HX_IN(HX_LATTICE_SECRET_LEN) secret,
                                    HX_SECRET HX_IN(count *HX_LATTICE_COINS_LEN) coins,
                                    HX_RANGE(1, HX_LATTICE_DEGREE) count);

/* Makes the selector of the row that holds the bucket at a position, where a row has 2^height buckets. */
HX_KERNEL void hx_lattice_select_row(HX_OUT(HX_PACKED_LEN(rows, bits)) selector, HX_SECRET HX_IN_WORDS(rows) pads,
                                     HX_SECRET HX_IN_WORDS(1) position, HX_RANGE(0, HX_MAX_TREE_DEPTH) height,
                                     HX_RANGE(1, HX_LATTICE_MAX_ROWS) rows,
                                     HX_RANGE(HX_LATTICE_MIN_SELECTOR_BITS, HX_LATTICE_MAX_SELECTOR_BITS) bits);

/* Decrypts the len bytes of a row that lie in one block. Any mask and body give some bytes. */
HX_KERNEL void hx_lattice_decrypt(HX_OUT(len) bytes, HX_IN(HX_LATTICE_MASK_LEN) mask,
                                  HX_IN(HX_PACKED_LEN(len, HX_LATTICE_BODY_BITS)) body,
                                  HX_SECRET HX_IN(HX_LATTICE_SECRET_LEN) secret, HX_RANGE(1, HX_LATTICE_DEGREE) len);

/* Copies the bucket at a position out of its row's count buckets, reading them all. count is a power of two, and a
 * bucket is `units` of HX_NODE_LEN bytes.
 *
 * `leaves` holds the buckets' hashes. Past the half's last bucket the tree's leaves are zeros, so such a leaf is
 * cleared if its bytes are all zero. Otherwise it keeps their hash, and the row will not lead to the root. */
HX_KERNEL void hx_lattice_take_bucket(HX_OUT(units *HX_NODE_LEN) bucket, HX_SECRET HX_INOUT(count *HX_NODE_LEN) leaves,
                                      HX_SECRET HX_IN(count *units *HX_NODE_LEN) row, HX_SECRET HX_IN_WORDS(1) position,
                                      HX_RANGE(1, HX_MAX_BUCKETS) buckets, HX_RANGE(1, HX_LATTICE_MAX_ROW_LEN) units,
                                      HX_RANGE(1, HX_LATTICE_MAX_ROW_LEN) count);

#endif
