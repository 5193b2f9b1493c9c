/* One tuple of the oblivious PRF from 2n random oblivious transfers, in which the client chose the bits r and q.
 *
 * For f = p XOR q, the two sides end with a XOR d = T(k)r XOR f, and with trits g that add up to f.
 * `pads` are n strings P of n bits, and then n bytes that each hold a trit Q as their value mod 3. */
#ifndef HX_DARKMATTER_TRANSFER_H
#define HX_DARKMATTER_TRANSFER_H
#include "darkmatter/darkmatter.h"

#define HX_DM_PADS_LEN(blocks) HX_DM_LEN(128 * (blocks) + 8, blocks)

/* The sender's side. d starts as the uniform bits p. It writes what the client is sent:
 * u[j] = P0[j] XOR P1[j] XOR column j of T(key), and v = 1 + p + Q0 - Q1.
 * It keeps d = p XOR every P0[j], and g = p - Q0. */
HX_KERNEL void hx_dm_offer_tuple(HX_OUT(HX_DM_LEN(128 * blocks, blocks)) u, HX_OUT(HX_DM_LEN(2, blocks)) v,
                                 HX_SECRET HX_INOUT(HX_DM_LEN(1, blocks)) d, HX_OUT(HX_DM_LEN(2, blocks)) g,
                                 HX_SECRET HX_IN(HX_DM_LEN(2, blocks)) key,
                                 HX_SECRET HX_IN(HX_DM_PADS_LEN(blocks)) pads_0,
                                 HX_SECRET HX_IN(HX_DM_PADS_LEN(blocks)) pads_1, HX_RANGE(2, 3) blocks);

/* The client's side. `choices` are r and then q, and `pads` those that it chose. It keeps
 * a = q XOR every P[j] XOR each u[j] where r is 1, and g = Q + q v. */
HX_KERNEL void hx_dm_accept_tuple(HX_OUT(HX_DM_LEN(1, blocks)) a, HX_OUT(HX_DM_LEN(2, blocks)) g,
                                  HX_IN(HX_DM_LEN(128 * blocks, blocks)) u, HX_IN(HX_DM_LEN(2, blocks)) v,
                                  HX_SECRET HX_IN(HX_DM_LEN(2, blocks)) choices,
                                  HX_SECRET HX_IN(HX_DM_PADS_LEN(blocks)) pads, HX_RANGE(2, 3) blocks);

#endif
