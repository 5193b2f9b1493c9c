/* The kernels of a lookup's receiver. Every byte here counts against the size of its bundle. */
#include "keccak/shake.h"
