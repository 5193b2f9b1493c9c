/* The kernels of the Dark Matter weak PRF and its protocols. */
#include "darkmatter/compress.h"
#include "darkmatter/darkmatter.h"
#include "darkmatter/matrix.h"
#include "darkmatter/shares.h"
#include "darkmatter/toeplitz.h"
#include "darkmatter/trits.h"
#include "keccak/batch.h"
#include "keccak/shake.h"
