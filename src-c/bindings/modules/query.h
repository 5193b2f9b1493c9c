/* The kernels of a replica's receiver. Every byte here counts against the size of its bundle. */
#include "replica/path.h"
#include "replica/query.h"

/* The binding wipes the whole stack after each call. */
#define HX_STACK_LEN 8192
