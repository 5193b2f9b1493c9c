/* Half gates (Zahur, Rosulek and Evans, ePrint 2014/756), for semi-honest parties. `first` is the number of the chunk's
 * first AND in the session. */
#ifndef HX_2PC_HALF_GATES_H
#define HX_2PC_HALF_GATES_H
#include "2pc/walk.h"

HX_KERNEL int hx_circuit_half_garble(HX_OUT(ands *HX_GARBLED_LEN) tables,
                                     HX_SECRET HX_INOUT(slots *HX_BLOCK_LEN) labels,
                                     HX_SECRET HX_IN(HX_BLOCK_LEN) delta, HX_IN(HX_CIRCUIT_DIGEST_LEN) sid,
                                     uint64_t first, HX_IN_WORDS(count *HX_GATE_WORDS) gates, size_t count, size_t ands,
                                     size_t slots);

HX_KERNEL int hx_circuit_half_evaluate(HX_SECRET HX_INOUT(slots *HX_BLOCK_LEN) labels,
                                       HX_IN(ands *HX_GARBLED_LEN) tables, HX_IN(HX_CIRCUIT_DIGEST_LEN) sid,
                                       uint64_t first, HX_IN_WORDS(count *HX_GATE_WORDS) gates, size_t count,
                                       size_t ands, size_t slots);

#endif
