/* The public matrix B, in the form that each way of multiplying by it reads. */
#ifndef HX_DARKMATTER_MATRIX_H
#define HX_DARKMATTER_MATRIX_H
#include "darkmatter/darkmatter.h"

/* 81 rows, padded to whole vectors on every back end. */
#define HX_DM_PADDED_ROWS 96

/* The bytes that each form takes for 128 columns. */
#define HX_DM_ENTRIES_LEN 10368
#define HX_DM_COLUMNS_LEN 3072
#define HX_DM_TABLES_LEN 11264

/* Reads B, row by row, from trits packed five to a byte.
 *   entries  [row][column]: a byte for each trit
 *   columns  [column / 8][nonzero, two][padded row]: eight columns in a byte, encoded as in z3.h
 *   tables   [column / 4][row / 8][nonzero, two][v]: eight rows of those four columns times the four bits of v */
HX_KERNEL void hx_dm_matrix_vartime(HX_OUT(blocks *HX_DM_ENTRIES_LEN) entries,
                                    HX_OUT(blocks *HX_DM_COLUMNS_LEN) columns, HX_OUT(blocks *HX_DM_TABLES_LEN) tables,
                                    HX_IN((blocks * HX_DM_ENTRIES_LEN + 4) / 5) packed, HX_RANGE(2, 3) blocks);

#endif
