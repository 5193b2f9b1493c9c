/* The kernels of a lookup's sender and helper. */
#include "aes/aes.h"
#include "deck/deal.h"
#include "deck/deck.h"
#include "deck/filter.h"
#include "deck/open.h"
#include "deck/order.h"
#include "keccak/shake.h"
