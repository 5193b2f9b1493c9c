/* The base OT on ML-KEM, apart from the others so that they need not load it. */
#include "baseot/messages.h"
#include "keccak/shake.h"
#include "mlkem/ot.h"
