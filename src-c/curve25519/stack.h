/* The curve code wipes its long-lived state itself, but leaves the temporaries of each step on the stack. */
#ifndef HX_CURVE25519_STACK_H
#define HX_CURVE25519_STACK_H

/* Wipes what the functions that the caller has called left behind. A kernel calls this last. */
void hx_curve_wipe_stack(void);

#endif
