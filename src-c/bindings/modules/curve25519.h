/* The Curve25519 kernels of helix-ot/primitives. */
#include "curve25519/batch.h"
#include "curve25519/ed25519.h"
#include "curve25519/table.h"

/* The field is built on a multiply-add that plain C cannot spell, so WebAssembly beats the portable addon. */
#define HX_PREFER_WASM
