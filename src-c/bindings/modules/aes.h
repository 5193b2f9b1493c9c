/* AES, and the hashes made from it, as primitives. */
#include "aes/hash.h"
#include "aes/long.h"
#include "aes/tweaked.h"

/* The binding wipes the whole stack after each call. */
#define HX_STACK_LEN 16384
