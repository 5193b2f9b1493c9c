/* Two-party circuits. */
#include "2pc/authenticated.h"
#include "2pc/half_gates.h"
#include "2pc/shares.h"
#include "2pc/triples.h"
#include "2pc/walk.h"
#include "keccak/shake.h"

/* The binding wipes the whole stack after each call. */
#define HX_STACK_LEN 32768
