/* Correlated OTs that lie row after row, as they do once they have been stored, or come from a silent source. */
#ifndef HX_TRANSFER_FLAT_H
#define HX_TRANSFER_FLAT_H
#include "extension/rows.h"

/* Gives the same hashes as hx_ext_hash_rows. The first row has the number 1024 * first_key + skip, and `keys` has a key
 * for each 1024 numbers from 1024 * first_key on. Unless `paired` is 0, `others` gets the hash of each row XOR delta.
 */
HX_KERNEL void hx_flat_hash(HX_OUT(count *HX_BLOCK_LEN) hashes, HX_OUT(paired *count *HX_BLOCK_LEN) others,
                            HX_SECRET HX_IN(count *HX_BLOCK_LEN) rows, HX_SECRET HX_IN(paired *HX_BLOCK_LEN) delta,
                            HX_IN(((skip + count - 1) / HX_EXT_ROWS_PER_KEY + 1) * HX_BLOCK_LEN) keys,
                            uint64_t first_key, HX_RANGE(0, 1023) skip, HX_RANGE(0, 1) tweaked, HX_RANGE(0, 1) paired,
                            HX_RANGE(1, HX_EXT_MAX_ROWS) count);

/* XORs `offset` into each row whose bit is set. */
HX_KERNEL void hx_flat_shift(HX_SECRET HX_INOUT(count *HX_BLOCK_LEN) rows, HX_SECRET HX_IN((count + 7) / 8) bits,
                             HX_SECRET HX_IN(HX_BLOCK_LEN) offset, HX_RANGE(1, HX_EXT_MAX_ROWS) count);

#endif
