/* Gives each entry of a replica one of its two buckets, so that no bucket overflows. This is cuckoo hashing with items
 * of many lengths: an entry goes to its emptier bucket, and if neither has room, it evicts random entries from one.
 *
 * It sees only lengths and buckets, which whoever holds the replica knows too. Buckets of both halves are numbered
 * together. Entries are numbered from 1, and 0 ends a list. */
#ifndef HX_REPLICA_PLACE_H
#define HX_REPLICA_PLACE_H
#include "kernel.h"

/* An entry's words are its length, the bucket that holds it, its other bucket, and the next entry in its list. The
 * caller gives the two buckets in any order, and links all entries into one list, longest first. */
#define HX_PLACE_LENGTH 0
#define HX_PLACE_HOME 1
#define HX_PLACE_OTHER 2
#define HX_PLACE_NEXT 3
#define HX_PLACE_ENTRY_WORDS 4

/* A bucket's words are its bytes in use, its number of entries, and the first of them. They start as zeros. */
#define HX_PLACE_BUCKET_WORDS 3

/* The progress holds the first entry that waits, and how many entries have had their first turn. The caller sets the
 * first of these, and leaves the other words zero. */
#define HX_PLACE_WAITING 0
#define HX_PLACE_STARTED 1
#define HX_PLACE_PROGRESS_WORDS 5

#define HX_PLACE_DONE 0
#define HX_PLACE_MORE 1
/* One entry has set off too many evictions, so the buckets are taken to be too few or too small. */
#define HX_PLACE_STUCK 2

/* Does about `steps` steps of the work, and returns one of the three states. Returns HX_INVALID for a word that is out
 * of range. */
HX_KERNEL int hx_place_vartime(HX_INOUT_WORDS(HX_PLACE_PROGRESS_WORDS) progress,
                               HX_INOUT_WORDS(HX_PLACE_ENTRY_WORDS *count) entries, size_t count,
                               HX_INOUT_WORDS(HX_PLACE_BUCKET_WORDS *bucket_count) buckets, size_t bucket_count,
                               uint32_t bucket_len, HX_RANGE(1, 0x100000) steps);

#endif
