/* The kernels of a lookup's receiver. Every byte here counts against the size of its bundle. */
#include "aes/aes.h"
#include "deck/deck.h"
#include "deck/open.h"
#include "deck/order.h"
#include "keccak/shake.h"
#include "keyed/key.h"

/* The binding wipes the whole stack after each call, and a lookup in a session would feel a larger one. */
#define HX_STACK_LEN 26624
