/* From a batch's matrix to its outputs: the transpose, and the rows' AES hashes. matrix.h explains the sizes. */
#ifndef HX_EXTENSION_ROWS_H
#define HX_EXTENSION_ROWS_H
#include "aes/hash.h"
#include "extension/matrix.h"

#define HX_EXT_ROWS_PER_KEY 1024

/* The first count rows, each XOR `offset`. `spare` is 1 if the matrix ends with a block for the check, else 0. */
HX_KERNEL void hx_ext_rows(HX_OUT(count *bands *HX_BLOCK_LEN) rows,
                           HX_SECRET HX_IN(HX_EXT_MATRIX_LEN(bands, (count + 127) / 128 + spare)) matrix,
                           HX_SECRET HX_IN(bands *HX_BLOCK_LEN) offset, HX_RANGE(1, HX_EXT_MAX_BANDS) bands,
                           HX_RANGE(0, 1) spare, HX_RANGE(1, HX_EXT_MAX_ROWS) count);

/* Hashes count rows of one band by MMO or, if `tweaked`, by TMMO with the tweaks from 1024 * first_key on. Each 1024
 * rows have a key of their own. The matrix has `before` times 1024 rows ahead of these, and `after` blocks behind them.
 * Unless `paired` is 0, `others` gets the hash of each row XOR delta. */
HX_KERNEL void hx_ext_hash_rows(HX_OUT(count *HX_BLOCK_LEN) hashes, HX_OUT(paired *count *HX_BLOCK_LEN) others,
                                HX_SECRET HX_IN(HX_EXT_MATRIX_LEN(1, 8 * before + (count + 127) / 128 + after)) matrix,
                                HX_SECRET HX_IN(paired *HX_BLOCK_LEN) delta,
                                HX_IN(((count - 1) / HX_EXT_ROWS_PER_KEY + 1) * HX_BLOCK_LEN) keys, uint64_t first_key,
                                HX_RANGE(0, 1) tweaked, HX_RANGE(0, 1) paired, HX_RANGE(0, 63) before,
                                HX_RANGE(0, HX_EXT_MAX_BLOCKS) after, HX_RANGE(1, HX_EXT_MAX_ROWS) count);

#endif
