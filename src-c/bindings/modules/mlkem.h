/* The ML-KEM-768 kernels of helix-ot/primitives. */
#include "mlkem/mlkem.h"
