/* The kernels that build a keyed table, and read it as a receiver would. */
#include "keyed/build.h"
#include "keyed/key.h"
#include "keyed/peel.h"
