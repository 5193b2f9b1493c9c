/* Turns a replica's keys into inputs for the VOPRF, and its records into entries. docs/spec/replicas.md has the
 * formats, and src-ts/replica/format/entries.ts reads them.
 *
 * A batch's keys, or its records, lie end to end: item i stops at ends[i]. Their lengths are public. Each kernel
 * returns HX_INVALID for an item that is out of range. */
#ifndef HX_REPLICA_ENTRY_H
#define HX_REPLICA_ENTRY_H
#include "kernel.h"

#define HX_ENTRY_INPUT_LEN 32
#define HX_ENTRY_TAG_LEN 16
#define HX_ENTRY_KEY_LEN 32
#define HX_ENTRY_NONCE_LEN 8
/* An entry's secret is its tag and then its key. */
#define HX_ENTRY_SECRET_LEN 48
/* An entry's header is its tag and then its record's length. */
#define HX_ENTRY_HEADER_LEN 20

/* Sets inputs[i] = XOF("replica1/input", kind, keys[i]), where kind is "keyed" or "indexed". */
HX_KERNEL int hx_entry_inputs(HX_OUT(HX_ENTRY_INPUT_LEN *count) inputs, HX_RANGE(0, 1) keyed,
                              HX_SECRET HX_IN(keys_len) keys, size_t keys_len, HX_IN_WORDS(count) ends, size_t count);

/* Writes the records' entries end to end. They must fill `entries` exactly.
 *
 *   nonce = XOF("replica1/nonce", key, record)
 *   entry = tag || length || nonce || record XOR AES-256-CTR(XOF("replica1/cipher", key, nonce))
 *
 * The entry of an empty record ends after its length. */
HX_KERNEL int hx_entry_seal(HX_OUT(entries_len) entries, size_t entries_len,
                            HX_SECRET HX_IN(HX_ENTRY_SECRET_LEN *count) secrets, HX_SECRET HX_IN(records_len) records,
                            size_t records_len, HX_IN_WORDS(count) ends, size_t count);

#endif
