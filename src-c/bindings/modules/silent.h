/* Silent OT: Ferret's trees, check and code. */
#include "silent/check.h"
#include "silent/code.h"
#include "silent/cots.h"
#include "silent/stream.h"
#include "silent/trees.h"

/* The binding wipes the whole stack after each call. Most of it is the check's buckets. */
#define HX_STACK_LEN 81920
