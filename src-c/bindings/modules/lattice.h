/* The kernels of a receiver that uses one server. Every byte here counts against the size of its bundle. */
#include "lattice/receiver.h"
#include "replica/path.h"

/* The binding wipes the whole stack after each call. */
#define HX_STACK_LEN 67584
