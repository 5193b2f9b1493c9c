/* AES, and the hashes made from it, as primitives. */
#include "aes/hash.h"
#include "aes/long.h"
