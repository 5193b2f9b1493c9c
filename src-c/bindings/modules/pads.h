/* The kernels with which a receiver in unconditional mode keeps its own pads. Other receivers do not load them. */
#include "deck/filter.h"
