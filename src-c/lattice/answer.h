/* The server's answers in one-server retrieval, for all the lookups of a pass at once. Requests are ciphertexts, so
 * nothing here is secret, and any bytes of the right length are a request. */
#ifndef HX_LATTICE_ANSWER_H
#define HX_LATTICE_ANSWER_H
#include "lattice/prepare.h"

#define HX_LATTICE_MAX_LOOKUPS 64

/* A cache's line, for prefetching. */
#define HX_LATTICE_LINE_LEN 64

#define HX_LATTICE_REQUEST_LEN(rows, bits) (2 * (HX_LATTICE_KEY_LEN + HX_PACKED_LEN(rows, bits)))

/* A lookup's keys, in the form that packing reads. */
#define HX_LATTICE_KEY_WORDS 8192

/* A lookup's z for one block: d low words and then d high ones, where z is low + 2^16 high. */
#define HX_LATTICE_PACKING_WORDS 4096

/* A lookup's v is four planes, and column n is word n / 4 of plane n % 4. Each plane has some words to spare, so that
 * a scan may end on a whole vector. */
#define HX_LATTICE_SPARE_SUMS 64
#define HX_LATTICE_SUM_WORDS(columns) ((columns) + HX_LATTICE_SPARE_SUMS)

HX_KERNEL void hx_lattice_read_keys(HX_OUT_WORDS(lookups *HX_LATTICE_KEY_WORDS) keys,
                                    HX_IN(lookups *HX_LATTICE_REQUEST_LEN(rows, bits)) requests,
                                    HX_RANGE(1, HX_LATTICE_MAX_ROWS) rows,
                                    HX_RANGE(HX_LATTICE_MIN_SELECTOR_BITS, HX_LATTICE_MAX_SELECTOR_BITS) bits,
                                    HX_RANGE(1, HX_LATTICE_MAX_LOOKUPS) lookups);

/* Widens one half's selectors to 32 bits. Each row gets a word for every lookup. */
HX_KERNEL void hx_lattice_read_selectors(HX_OUT_WORDS(rows *lookups) selectors,
                                         HX_IN(lookups *HX_LATTICE_REQUEST_LEN(rows, bits)) requests,
                                         HX_RANGE(1, HX_LATTICE_MAX_ROWS) rows,
                                         HX_RANGE(HX_LATTICE_MIN_SELECTOR_BITS, HX_LATTICE_MAX_SELECTOR_BITS) bits,
                                         HX_RANGE(1, HX_LATTICE_MAX_LOOKUPS) lookups, HX_RANGE(0, 1) half);

/* Adds some rows, times their selectors, to each lookup's v from column `first` on. A half's rows may be scanned in any
 * order, or into separate sums. Returns HX_INVALID unless row_len, first and columns are multiples of 4, and the rows
 * end within the columns. */
HX_KERNEL int hx_lattice_scan(HX_INOUT_WORDS(lookups *HX_LATTICE_SUM_WORDS(columns)) sums,
                              HX_IN_WORDS(rows *lookups) selectors, HX_IN(rows *row_len) table,
                              HX_RANGE(1, HX_LATTICE_MAX_ROWS) rows, HX_RANGE(1, HX_LATTICE_MAX_ROW_LEN) row_len,
                              HX_RANGE(0, HX_LATTICE_MAX_ROW_LEN) first, HX_RANGE(1, HX_LATTICE_MAX_ROW_LEN) columns,
                              HX_RANGE(1, HX_LATTICE_MAX_LOOKUPS) lookups);

/* Makes each lookup's z for a prepared block. It is right in the first `width` columns. */
HX_KERNEL void hx_lattice_pack(HX_OUT_WORDS(lookups *HX_LATTICE_PACKING_WORDS) packings,
                               HX_IN(HX_LATTICE_BLOCK_LEN(width)) block,
                               HX_IN_WORDS(lookups *HX_LATTICE_KEY_WORDS) keys, HX_RANGE(1, HX_LATTICE_DEGREE) width,
                               HX_RANGE(1, HX_LATTICE_MAX_LOOKUPS) lookups);

/* Makes each lookup's body for one half, from its scan in some separate sums and the packings of all its blocks.
 * Returns HX_INVALID unless columns is a multiple of 4. */
HX_KERNEL int hx_lattice_finish(HX_OUT(lookups *HX_PACKED_LEN(columns, HX_LATTICE_BODY_BITS)) bodies,
                                HX_IN_WORDS(parts *lookups *HX_LATTICE_SUM_WORDS(columns)) sums,
                                HX_IN_WORDS(((columns + 2047) >> 11) * lookups * HX_LATTICE_PACKING_WORDS) packings,
                                HX_RANGE(1, HX_LATTICE_MAX_ROW_LEN) columns, HX_RANGE(1, 1024) parts,
                                HX_RANGE(1, HX_LATTICE_MAX_LOOKUPS) lookups);

#endif
