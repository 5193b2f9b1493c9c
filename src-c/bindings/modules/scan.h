/* The kernels of a replica's servers: hashing its trees, and answering queries. */
#include "keccak/batch.h"
#include "lattice/answer.h"
#include "lattice/prepare.h"
#include "replica/scan.h"
#include "replica/selection.h"

/* The binding wipes the whole stack after each call. */
#define HX_STACK_LEN 131072
