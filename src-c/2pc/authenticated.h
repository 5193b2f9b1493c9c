/* Authenticated garbling of one chunk, in the order of these kernels. A wire's slot has its mask in `masks`, its label
 * in `labels`, and its masked value in a byte of `values`. `first` is the number of the chunk's first AND in the
 * session. */
#ifndef HX_2PC_AUTHENTICATED_H
#define HX_2PC_AUTHENTICATED_H
#include "2pc/triples.h"
#include "2pc/walk.h"

/* What an AND keeps until its check: the masks of its two inputs, and [s]. */
#define HX_PRODUCT_LEN 96

/* Gives every gate's output its mask, and each AND the shares [e] and [f] to open. */
HX_KERNEL int hx_circuit_mask_wires(HX_OUT(ands * 2 * HX_SHARE_LEN) sums, HX_SECRET HX_INOUT(slots *HX_SHARE_LEN) masks,
                                    HX_SECRET HX_IN(ands *HX_TRIPLE_LEN) triples,
                                    HX_IN_WORDS(count *HX_GATE_WORDS) gates, size_t count, size_t ands, size_t slots);

/* Multiplies each AND's input masks, from the opened e and f. */
HX_KERNEL void hx_circuit_multiply(HX_OUT(ands *HX_PRODUCT_LEN) products, HX_SECRET HX_IN(ands *HX_TRIPLE_LEN) triples,
                                   HX_SECRET HX_IN(ands * 2 * HX_SHARE_LEN) sums,
                                   HX_SECRET HX_IN((2 * ands + 7) / 8) opened, HX_SECRET HX_IN(HX_BLOCK_LEN) delta,
                                   HX_RANGE(0, 1) party, size_t ands);

HX_KERNEL int hx_circuit_garble(HX_OUT(ands *HX_GARBLED_LEN) tables, HX_OUT((ands + 7) / 8) colours,
                                HX_SECRET HX_INOUT(slots *HX_BLOCK_LEN) labels,
                                HX_SECRET HX_IN(ands *HX_PRODUCT_LEN) products, HX_SECRET HX_IN(HX_BLOCK_LEN) delta,
                                HX_IN(HX_CIRCUIT_DIGEST_LEN) sid, uint64_t first,
                                HX_IN_WORDS(count *HX_GATE_WORDS) gates, size_t count, size_t ands, size_t slots);

/* E finds each AND's masked value. Its error is a share of u plus what u should be, so it is zero if nobody cheated. */
HX_KERNEL int hx_circuit_evaluate(HX_OUT((ands + 7) / 8) masked, HX_OUT(ands *HX_SHARE_LEN) errors,
                                  HX_SECRET HX_INOUT(slots *HX_BLOCK_LEN) labels, HX_SECRET HX_INOUT(slots) values,
                                  HX_SECRET HX_IN(ands *HX_PRODUCT_LEN) products, HX_IN(ands *HX_GARBLED_LEN) tables,
                                  HX_IN((ands + 7) / 8) colours, HX_SECRET HX_IN(HX_BLOCK_LEN) delta,
                                  HX_IN(HX_CIRCUIT_DIGEST_LEN) sid, uint64_t first,
                                  HX_IN_WORDS(count *HX_GATE_WORDS) gates, size_t count, size_t ands, size_t slots);

/* G follows the masked values that E claims, and finds its own shares of the errors. */
HX_KERNEL int hx_circuit_follow(HX_OUT(ands *HX_SHARE_LEN) errors, HX_SECRET HX_INOUT(slots) values,
                                HX_SECRET HX_IN(ands *HX_PRODUCT_LEN) products, HX_SECRET HX_IN((ands + 7) / 8) masked,
                                HX_IN_WORDS(count *HX_GATE_WORDS) gates, size_t count, size_t ands, size_t slots);

#endif
