/* The AES S-box as a circuit of 32 ANDs, after Boyar and Peralta, "A new combinational logic minimization technique
 * with applications to cryptology" (SEA 2010). The wires have the paper's names, where x0 is the highest bit. */
#ifndef HX_AES_SBOX_H
#define HX_AES_SBOX_H
#include "backend/plane.h"

/* The S-box's constant, which the circuit leaves out. MixColumns fixes it, so the round keys can carry it. */
#define HX_SBOX_CONSTANT 0x63

/* More wires are live than there are registers. So the gates are in an order that spills few, and W holds them to it.
 * A wire u is the y of the same number, which is cheaper to compute again than to keep. */
#define W hx_in_order

HX_INLINE void hx_sub_bytes(hx_plane q[8]) {
  /* Into the tower field, and its norm in GF(16). */
  const hx_plane x6 = W(q[1]), x0 = W(q[7]), x3 = W(q[4]), x5 = W(q[2]), y13 = W(x0 ^ x6), y14 = W(x3 ^ x5);
  const hx_plane y12 = W(y13 ^ y14), t1 = W(q[3] ^ y12), y8 = W(x0 ^ x5), y15 = W(t1 ^ x5), x1 = W(q[6]);
  const hx_plane t0 = W(x1 ^ q[5]), y20 = W(t1 ^ x1), y9 = W(x0 ^ x3), y11 = W(y20 ^ y9), t12 = W(y9 & y11);
  const hx_plane y10 = W(y15 ^ t0), t14 = W((y14 & (y10 ^ y11)) ^ t12), t16 = W((y8 & y10) ^ t12), y19 = W(y10 ^ y8);
  const hx_plane x7 = W(q[0]), y7 = W(x7 ^ y11), y16 = W(t0 ^ y11), y1 = W(t0 ^ x7), y5 = W(y1 ^ x6);
  const hx_plane t10 = W((y1 ^ x0) & y7), y3 = W(y5 ^ y8), y18 = W(x0 ^ y16), y4 = W(y1 ^ x3), t7 = W(y13 & y16);
  const hx_plane t20 = W((t10 ^ t7) ^ y18), t24 = W(t20 ^ t16), t2 = W(y12 & y15), y6 = W(y15 ^ x7);
  const hx_plane t4 = W((y3 & y6) ^ t2), t17 = W(t4 ^ y20), t6 = W((y4 & x7) ^ t2), t22 = W((t6 ^ y19) ^ t16);
  const hx_plane t9 = W((y5 & y1) ^ t7), t19 = W(t9 ^ (y13 ^ y16)), t23 = W(t19 ^ t14), t21 = W(t17 ^ t14);

  /* The norm's inverse. */
  const hx_plane t25 = W(t21 ^ t22), t26 = W(t21 & t23), t30 = W(t23 ^ t24), t31 = W(t22 ^ t26);
  const hx_plane t33 = W((t31 & t30) ^ t24), t27 = W(t24 ^ t26), t29 = W((t25 & t27) ^ t22), t35 = W(t27 ^ t33);
  const hx_plane t36 = W(t24 & t35), t37 = W(t36 ^ (t23 ^ t33)), t38 = W(t27 ^ t36), t40 = W(t25 ^ (t29 & t38));

  /* The inverse in GF(256), out of the tower field, and through the linear map. */
  const hx_plane u3 = W(y12 ^ y4), u8 = W(u3 ^ y5), z10 = W(t37 & u3), t47 = W(z10 ^ (t33 & y4)), t44 = W(t33 ^ t37);
  const hx_plane t49 = W((t44 & y12) ^ z10), u14 = W(y12 ^ y13), t41 = W(t40 ^ t37), z1 = W(t37 & y6);
  const hx_plane z17 = W(t41 & u8), u15 = W(y6 ^ x7), z0 = W(t44 & u15), z8 = W(t41 & (y6 ^ y1)), u17 = W(u15 ^ y16);
  const hx_plane t42 = W(t29 ^ t33), t45 = W(t42 ^ t41), z7 = W(t45 & u17), z16 = W(t45 & u14), z2 = W(t33 & x7);
  const hx_plane t55 = W(z16 ^ z17), t52 = W(z7 ^ z8), u2 = W(y13 ^ y5), t46 = W((t42 & (u2 ^ y4)) ^ z16);
  const hx_plane u7 = W(y16 ^ y1), t54 = W((t42 & (u7 ^ x7)) ^ z7), z5 = W(t29 & u7), z14 = W(t29 & u2);
  const hx_plane z4 = W(t40 & y1), t43 = W(t29 ^ t40), z13 = W(t40 & y5), z12 = W(t43 & y13), z3 = W(t43 & y16);
  const hx_plane t59 = W(z3 ^ t54), t53 = W(z0 ^ z3), t58 = W(z4 ^ t46), t62 = W(t52 ^ t58), t63 = W(t49 ^ t58);
  q[7] = t59 ^ t63;
  const hx_plane t66 = W(z1 ^ t63), t64 = W(z4 ^ t59);
  q[4] = W(t53 ^ t66);
  q[6] = t64 ^ q[4];
  const hx_plane t57 = W((z2 ^ z12) ^ t53);
  q[3] = (z2 ^ z5) ^ t66;
  const hx_plane t48 = W(z5 ^ z13), t65 = W((z14 ^ t57) ^ t62);
  q[0] = t48 ^ (t46 ^ t57);
  q[1] = (z12 ^ t48) ^ t62;
  q[2] = t47 ^ t65;
  q[5] = t55 ^ (t64 ^ t65);
}

#undef W

#endif
