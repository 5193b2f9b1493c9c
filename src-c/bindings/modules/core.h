/* The kernels of helix-ot/core. */
#include "deck/deck.h"
#include "deck/paper.h"
