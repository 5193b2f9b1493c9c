/* RFC 9497 in both roles. */
#include "curve25519/table.h"
#include "voprf/client.h"
#include "voprf/keys.h"
#include "voprf/server.h"
#include "voprf/suite.h"

/* The field is built on a multiply-add that plain C cannot spell, so WebAssembly beats the portable addon. */
#define HX_PREFER_WASM
