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
  const hx_plane x1 = W(q[6]), t0 = W(x1 ^ q[5]), x6 = W(q[1]), x0 = W(q[7]), x3 = W(q[4]), x5 = W(q[2]);
  const hx_plane y13 = W(x0 ^ x6), y14 = W(x3 ^ x5), y12 = W(y13 ^ y14), t1 = W(q[3] ^ y12), y20 = W(t1 ^ x1);
  const hx_plane y15 = W(x5 ^ t1), y8 = W(x5 ^ x0), x7 = W(q[0]), y1 = W(t0 ^ x7), y5 = W(x6 ^ y1), y10 = W(t0 ^ y15);
  const hx_plane t2 = W(y12 & y15), y6 = W(y15 ^ x7), t4 = W(t2 ^ ((y5 ^ y8) & y6)), t17 = W(y20 ^ t4), y9 = W(x0 ^ x3);
  const hx_plane y11 = W(y20 ^ y9), t12 = W(y9 & y11), y4 = W(y1 ^ x3), t6 = W((y4 & x7) ^ t2);
  const hx_plane t14 = W(t12 ^ (y14 & (y10 ^ y11))), t16 = W(t12 ^ (y8 & y10)), t18 = W((y10 ^ y8) ^ t6);
  const hx_plane t22 = W(t16 ^ t18), y16 = W(y11 ^ t0), t21 = W(t17 ^ t14), y7 = W(x7 ^ y11), y2 = W(y1 ^ x0);
  const hx_plane y18 = W(x0 ^ y16), t10 = W(y2 & y7), t7 = W(y16 & y13), t20 = W((t10 ^ t7) ^ y18), t24 = W(t20 ^ t16);
  const hx_plane t9 = W(t7 ^ (y5 & y1)), t19 = W(t9 ^ (y13 ^ y16)), t23 = W(t19 ^ t14);

  /* The norm's inverse. */
  const hx_plane t25 = W(t22 ^ t21), t26 = W(t23 & t21), t31 = W(t22 ^ t26), t27 = W(t24 ^ t26), t30 = W(t24 ^ t23);
  const hx_plane t33 = W(t24 ^ (t30 & t31)), t29 = W((t25 & t27) ^ t22), t35 = W(t27 ^ t33), t36 = W(t35 & t24);
  const hx_plane t38 = W(t36 ^ t27), t40 = W(t25 ^ (t29 & t38)), t37 = W(t36 ^ (t33 ^ t23));

  /* The inverse in GF(256), out of the tower field, and through the linear map. */
  const hx_plane t41 = W(t40 ^ t37), z8 = W(t41 & y10), u3 = W(y12 ^ y4), z17 = W(t41 & (u3 ^ y5)), z10 = W(t37 & u3);
  const hx_plane z13 = W(y5 & t40), z1 = W(t37 & y6), t44 = W(t37 ^ t33), u15 = W(x7 ^ y6), t47 = W((t33 & y4) ^ z10);
  const hx_plane t49 = W((t44 & y12) ^ z10), u14 = W(y13 ^ y12), z0 = W(t44 & u15), u17 = W(u15 ^ y16);
  const hx_plane t42 = W(t33 ^ t29), t45 = W(t41 ^ t42), z16 = W(u14 & t45), z7 = W(t45 & u17);
  const hx_plane t46 = W(z16 ^ (t42 & (y2 ^ y4))), t55 = W(z17 ^ z16), z2 = W(x7 & t33), u7 = W(y16 ^ y1);
  const hx_plane t54 = W(((x7 ^ u7) & t42) ^ z7), t52 = W(z7 ^ z8), z4 = W(t40 & y1), t43 = W(t29 ^ t40);
  const hx_plane z12 = W(t43 & y13), z3 = W(t43 & y16), t59 = W(z3 ^ t54), t53 = W(z3 ^ z0), z5 = W(t29 & u7);
  const hx_plane z14 = W(t29 & y2), t58 = W(t46 ^ z4), t63 = W(t58 ^ t49), t62 = W(t52 ^ t58);
  q[7] = t59 ^ t63;
  const hx_plane t66 = W(z1 ^ t63), t64 = W(z4 ^ t59), t48 = W(z5 ^ z13);
  q[3] = (z5 ^ z2) ^ t66;
  const hx_plane t57 = W(t53 ^ (z2 ^ z12)), t65 = W(t62 ^ (z14 ^ t57));
  q[2] = t47 ^ t65;
  q[4] = W(t53 ^ t66);
  q[6] = t64 ^ q[4];
  q[5] = t55 ^ (t64 ^ t65);
  q[0] = t48 ^ (t57 ^ t46);
  q[1] = (z12 ^ t48) ^ t62;
}

#undef W

#endif
