/* The Curve25519 kernels of helix-ot/primitives. */
#include "curve25519/batch.h"
#include "curve25519/ed25519.h"
#include "curve25519/table.h"
