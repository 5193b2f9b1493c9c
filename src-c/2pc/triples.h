/* Multiplication triples: the leaky AND of ePrint 2018/578, and the buckets that remove its leak. */
#ifndef HX_2PC_TRIPLES_H
#define HX_2PC_TRIPLES_H
#include "2pc/shares.h"

#define HX_TRIPLE_LEN 128
#define HX_MAX_BUCKET_ROWS 40

/* c = ab. The mask is for the output of the AND that spends the triple. */
typedef struct {
  hx_share a, b, c, mask;
} hx_triple;

HX_DEFINE_ACCESS(triple, hx_triple)

/* For the leaky triples from number `first` on: each R, and each S without the peer's R. */
HX_KERNEL void hx_circuit_leaky_offer(HX_OUT(count *HX_BLOCK_LEN) offers, HX_OUT(count *HX_BLOCK_LEN) sums,
                                      HX_SECRET HX_IN(count *HX_SHARE_LEN) x, HX_SECRET HX_IN(count *HX_SHARE_LEN) y,
                                      HX_SECRET HX_IN(count *HX_SHARE_LEN) r, HX_SECRET HX_IN(HX_BLOCK_LEN) delta,
                                      HX_IN(HX_CIRCUIT_DIGEST_LEN) sid, HX_RANGE(0, 1) party, uint64_t first,
                                      size_t count);

/* Completes each S with the peer's R, and gives its bit 1. */
HX_KERNEL void hx_circuit_leaky_accept(HX_OUT((count + 7) / 8) bits, HX_SECRET HX_INOUT(count *HX_BLOCK_LEN) sums,
                                       HX_SECRET HX_IN(count *HX_SHARE_LEN) x, HX_IN(count *HX_BLOCK_LEN) offers,
                                       size_t count);

/* From the peer's bits, turns each S into U, and each [r] into [z]. */
HX_KERNEL void hx_circuit_leaky_finish(HX_SECRET HX_INOUT(count *HX_BLOCK_LEN) sums,
                                       HX_SECRET HX_INOUT(count *HX_SHARE_LEN) r, HX_SECRET HX_IN((count + 7) / 8) bits,
                                       HX_SECRET HX_IN(HX_BLOCK_LEN) delta, HX_RANGE(0, 1) party, size_t count);

/* The shares [b] + [y] that the buckets open, row after row. turns has a word for each row but the first. Both kernels
 * return HX_INVALID unless each is below count. */
HX_KERNEL int hx_circuit_bucket_sums(HX_OUT((rows - 1) * count * HX_SHARE_LEN) sums,
                                     HX_SECRET HX_IN(rows *count *HX_SHARE_LEN) y, HX_IN_WORDS(rows - 1) turns,
                                     HX_RANGE(2, HX_MAX_BUCKET_ROWS) rows, size_t count);

/* Merges each bucket into a triple. shares has the rows of [x], of [y] and of [z], and then a row of masks. */
HX_KERNEL int hx_circuit_bucket_merge(HX_OUT(count *HX_TRIPLE_LEN) triples,
                                      HX_SECRET HX_IN((3 * rows + 1) * count * HX_SHARE_LEN) shares,
                                      HX_SECRET HX_IN(((rows - 1) * count + 7) / 8) opened, HX_IN_WORDS(rows - 1) turns,
                                      HX_RANGE(2, HX_MAX_BUCKET_ROWS) rows, size_t count);

#endif
