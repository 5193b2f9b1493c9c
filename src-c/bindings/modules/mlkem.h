/* ML-KEM-768, and the OT and the batched hash that are built with it. */
#include "keccak/batch.h"
#include "mlkem/mlkem.h"
#include "mlkem/ot.h"
