/* AES, and the hashes made from it, as primitives. */
#include "aes/aes.h"
#include "aes/hash.h"
