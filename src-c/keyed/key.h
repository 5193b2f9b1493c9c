/* Reading a keyed table: three segments of `segment` rows, in which a key's three rows XOR to its masked record.
 *
 *   x[0] || x[1] || x[2] || mask_key = XOF("lookup1/key", salt, key),   each x[s] 8 bytes, little-endian
 *   index[s] = s * segment + floor(x[s] * segment / 2^64)
 *   row[index[0]] XOR row[index[1]] XOR row[index[2]]
 *            = (16 zero bytes || length in 4 bytes || record || zero padding) XOR AES-256-CTR(mask_key) */
#ifndef HX_KEYED_KEY_H
#define HX_KEYED_KEY_H
#include "keccak/shake.h"

#define HX_KEYED_SALT_LEN 16
#define HX_KEYED_MASK_KEY_LEN 32
#define HX_KEYED_DIGEST_LEN 56
/* The zero bytes, and those with the length. */
#define HX_KEYED_CHECK_LEN 16
#define HX_KEYED_HEADER_LEN 20
#define HX_KEYED_MAX_SEGMENT 0x2aaaaaaa
#define HX_KEYED_MAX_ROW_LEN 0x100000

/* Starts the XOF, and absorbs what all keys of a table share. */
void hx_keyed_start(hx_sponge *sponge, const uint8_t *salt);

/* Turns the XOF's output into three indices and a mask key. */
void hx_keyed_split(uint32_t *indices, uint8_t *mask_key, const uint8_t *digest, size_t segment);

/* out = the three rows XOR the key's mask. out overlaps no row. */
void hx_keyed_combine(uint8_t *out, const uint8_t *const rows[3], size_t row_len, const uint8_t *mask_key);

/* The key's length is public. */
HX_KERNEL void hx_keyed_locate(HX_OUT_WORDS(3) indices, HX_OUT(HX_KEYED_MASK_KEY_LEN) mask_key,
                               HX_IN(HX_KEYED_SALT_LEN) salt, HX_RANGE(1, HX_KEYED_MAX_SEGMENT) segment,
                               HX_SECRET HX_IN(key_len) key, size_t key_len);

/* Combines a key's rows. If the key is present, out is a byte 1, 15 zero bytes, the length and the padded record.
 * If not, it is all zero. */
HX_KERNEL void hx_keyed_unmask(HX_OUT(row_len) out, HX_SECRET HX_IN(3 * row_len) rows,
                               HX_RANGE(HX_KEYED_HEADER_LEN, HX_KEYED_MAX_ROW_LEN) row_len,
                               HX_SECRET HX_IN(HX_KEYED_MASK_KEY_LEN) mask_key);

#endif
