/* The base OTs over ristretto255. */
#include "baseot/messages.h"
#include "baseot/protocols.h"
#include "keccak/shake.h"
