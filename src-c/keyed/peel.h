/* Solving a keyed table by peeling, as in Graf and Lemire's XOR filters.
 *
 * A row that only one key uses can be set last, to whatever that key needs: it is the key's home. Taking the key away
 * may leave other rows with one key, and so on. If every key finds a home, the homes are solved in reverse order.
 *
 * Each kernel does a bounded share of the work, so that its caller can attend to other things. All of them branch on
 * the keys' indices, and return HX_INVALID for a row or key that is out of range. */
#ifndef HX_KEYED_PEEL_H
#define HX_KEYED_PEEL_H
#include "keyed/key.h"

/* Words that describe one row's keys. They start as zero. */
#define HX_PEEL_CELL_WORDS 4

/* The words of `progress`, which start as zero: rows scanned, rows queued, rows taken from the queue, keys peeled. */
#define HX_PEEL_SCANNED 0
#define HX_PEEL_QUEUED 1
#define HX_PEEL_TAKEN 2
#define HX_PEEL_PEELED 3
#define HX_PEEL_PROGRESS_WORDS 4

/* Enters the keys numbered from `first` into the cells of their rows. */
HX_KERNEL int hx_peel_link_vartime(HX_SECRET HX_INOUT_WORDS(HX_PEEL_CELL_WORDS *rows) cells, size_t rows,
                                   HX_SECRET HX_IN_WORDS(3 * count) indices, uint32_t first, size_t count);

/* Peels for at most `steps` steps, and sets homes[key] for each key peeled. Returns 1 if there is more to do, else 0.
 */
HX_KERNEL int hx_peel_vartime(HX_SECRET HX_INOUT_WORDS(HX_PEEL_PROGRESS_WORDS) progress,
                              HX_SECRET HX_INOUT_WORDS(HX_PEEL_CELL_WORDS *rows) cells,
                              HX_SECRET HX_INOUT_WORDS(rows) queue, size_t rows, HX_SECRET HX_INOUT_WORDS(keys) homes,
                              size_t keys, size_t steps);

/* XORs into each home its key's other two rows, for queue[end - 1] down to queue[start]. */
HX_KERNEL int hx_peel_solve_vartime(HX_SECRET HX_INOUT(rows *row_len) table,
                                    HX_RANGE(HX_KEYED_HEADER_LEN, HX_KEYED_MAX_ROW_LEN) row_len,
                                    HX_SECRET HX_IN_WORDS(HX_PEEL_CELL_WORDS *rows) cells,
                                    HX_SECRET HX_IN_WORDS(rows) queue, size_t rows, size_t start, size_t end);

#endif
