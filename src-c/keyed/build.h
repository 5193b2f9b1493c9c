/* Hashing a keyed table's keys and masking its records, a batch at a time.
 *
 * A batch's keys, or its records, lie end to end: item i stops at ends[i]. Their lengths are public, and the rows
 * that a kernel is told to touch decide its addresses. Each kernel returns HX_INVALID for an item or row that is out of
 * range. */
#ifndef HX_KEYED_BUILD_H
#define HX_KEYED_BUILD_H
#include "keyed/key.h"

#define HX_KEYED_BATCH 256

/* As hx_keyed_locate, for each key. */
HX_KERNEL int hx_keyed_locate_batch(HX_OUT_WORDS(3 * count) indices, HX_OUT(HX_KEYED_MASK_KEY_LEN *count) mask_keys,
                                    HX_IN(HX_KEYED_SALT_LEN) salt, HX_RANGE(1, HX_KEYED_MAX_SEGMENT) segment,
                                    HX_SECRET HX_IN(keys_len) keys, size_t keys_len, HX_IN_WORDS(count) ends,
                                    HX_RANGE(0, HX_KEYED_BATCH) count);

/* Sets the row homes[i] to record i, framed and masked. */
HX_KERNEL int hx_keyed_place(HX_SECRET HX_INOUT(rows *row_len) table, size_t rows,
                             HX_RANGE(HX_KEYED_HEADER_LEN, HX_KEYED_MAX_ROW_LEN) row_len,
                             HX_SECRET HX_IN_WORDS(count) homes,
                             HX_SECRET HX_IN(HX_KEYED_MASK_KEY_LEN *count) mask_keys,
                             HX_SECRET HX_IN(records_len) records, size_t records_len, HX_IN_WORDS(count) ends,
                             HX_RANGE(0, HX_KEYED_BATCH) count);

/* Reads each key back from a finished table. Returns HX_INVALID unless all give their records. */
HX_KERNEL int hx_keyed_verify(HX_OUT(row_len) scratch, HX_SECRET HX_IN(rows *row_len) table, size_t rows,
                              HX_RANGE(HX_KEYED_HEADER_LEN, HX_KEYED_MAX_ROW_LEN) row_len,
                              HX_SECRET HX_IN_WORDS(3 * count) indices,
                              HX_SECRET HX_IN(HX_KEYED_MASK_KEY_LEN *count) mask_keys,
                              HX_SECRET HX_IN(records_len) records, size_t records_len, HX_IN_WORDS(count) ends,
                              HX_RANGE(0, HX_KEYED_BATCH) count);

#endif
