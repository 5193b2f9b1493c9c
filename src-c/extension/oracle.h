/* Hashing whole rows with SHAKE256, for any choice. matrix.h explains the sizes. */
#ifndef HX_EXTENSION_ORACLE_H
#define HX_EXTENSION_ORACLE_H
#include "extension/matrix.h"

#define HX_EXT_MAX_LEN 0x1000000

/* out[i] = rows[i] XOR (the codeword of choices[i] AND delta). A choice takes whole bytes. */
HX_KERNEL void hx_ext_shift_rows(HX_OUT(count *bands *HX_BLOCK_LEN) out,
                                 HX_SECRET HX_IN(count *bands *HX_BLOCK_LEN) rows,
                                 HX_SECRET HX_IN((bits + 7) / 8 * count) choices,
                                 HX_SECRET HX_IN(bands *HX_BLOCK_LEN) delta, HX_IN(bits *bands *HX_BLOCK_LEN) code,
                                 HX_RANGE(1, HX_EXT_MAX_BITS) bits, HX_RANGE(1, HX_EXT_MAX_BANDS) bands,
                                 HX_RANGE(0, HX_EXT_MAX_ROWS) count);

/* out[i] = XOF(the fields encoded in `prefix`, first + i, items[i]). An item is `bands` blocks. */
HX_KERNEL void hx_ext_oracle(HX_OUT(count *out_len) out, HX_RANGE(1, HX_EXT_MAX_LEN) out_len, HX_IN(prefix_len) prefix,
                             size_t prefix_len, uint64_t first, HX_SECRET HX_IN(count *bands *HX_BLOCK_LEN) items,
                             HX_RANGE(1, HX_EXT_MAX_BANDS) bands, HX_RANGE(0, HX_EXT_MAX_ROWS) count);

#endif
