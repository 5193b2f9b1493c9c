/* The hash of extension/oracle.h, for OTs whose numbers are not consecutive. */
#ifndef HX_TRANSFER_LISTED_H
#define HX_TRANSFER_LISTED_H
#include "extension/matrix.h"

/* out[i] = XOF_16(the fields encoded in `prefix`, first + numbers[i], rows[i]). A row is `bands` blocks. */
HX_KERNEL void hx_listed_oracle(HX_OUT(count *HX_BLOCK_LEN) out, HX_IN(prefix_len) prefix, size_t prefix_len,
                                uint64_t first, HX_SECRET HX_IN_WORDS(count) numbers,
                                HX_SECRET HX_IN(count *bands *HX_BLOCK_LEN) rows, HX_RANGE(1, HX_EXT_MAX_BANDS) bands,
                                HX_RANGE(0, HX_EXT_MAX_ROWS) count);

#endif
