/* The base OTs over ristretto255. */
#include "baseot/messages.h"
#include "baseot/protocols.h"
#include "keccak/shake.h"

/* The field is built on a multiply-add that plain C cannot spell, so WebAssembly beats the portable addon. */
#define HX_PREFER_WASM
