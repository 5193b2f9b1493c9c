/* ML-KEM-768, and the hashes under it. */
#include "keccak/batch.h"
