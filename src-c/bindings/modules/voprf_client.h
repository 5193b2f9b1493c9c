/* The client of RFC 9497 alone, for a replica's receiver. Every byte here counts against the size of its bundle. */
#include "voprf/client.h"
#include "voprf/suite.h"

/* The field is built on a multiply-add that plain C cannot spell, so WebAssembly beats the portable addon. */
#define HX_PREFER_WASM
