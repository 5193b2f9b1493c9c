#ifndef HX_TESTS_REPLAY_H
#define HX_TESTS_REPLAY_H
#include "bindings/entry.h"

/* Calls an entry whose arrays have these lengths in bytes. Each file named for a host defines it. */
int32_t invoke(const hx_entry *entry, const hx_argument *arguments, const size_t *lens);

#endif
