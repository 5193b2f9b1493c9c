/* The AES S-box as a circuit of 32 ANDs, after Boyar and Peralta, "A new combinational logic minimization technique
 * with applications to cryptology" (SEA 2010). The wires have the paper's names, where x0 is the highest bit. */
#ifndef HX_AES_SBOX_H
#define HX_AES_SBOX_H
#include "backend/plane.h"

/* The S-box's constant, which the circuit leaves out. MixColumns fixes it, so the round keys can carry it. */
#define HX_SBOX_CONSTANT 0x63

HX_INLINE void hx_sub_bytes(hx_plane q[8]) {
  const hx_plane x0 = q[7], x1 = q[6], x2 = q[5], x3 = q[4], x4 = q[3], x5 = q[2], x6 = q[1], x7 = q[0];

  /* Into the tower field. */
  const hx_plane y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5, t0 = x1 ^ x2, y1 = t0 ^ x7;
  const hx_plane y4 = y1 ^ x3, y12 = y13 ^ y14, y2 = y1 ^ x0, y5 = y1 ^ x6, y3 = y5 ^ y8, t1 = x4 ^ y12;
  const hx_plane y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7, y10 = y15 ^ t0, y11 = y20 ^ y9, y7 = x7 ^ y11;
  const hx_plane y17 = y10 ^ y11, y19 = y10 ^ y8, y16 = t0 ^ y11, y21 = y13 ^ y16, y18 = x0 ^ y16;

  /* The norm, in GF(16). */
  const hx_plane t2 = y12 & y15, t4 = (y3 & y6) ^ t2, t6 = (y4 & x7) ^ t2;
  const hx_plane t7 = y13 & y16, t9 = (y5 & y1) ^ t7, t11 = (y2 & y7) ^ t7;
  const hx_plane t12 = y9 & y11, t14 = (y14 & y17) ^ t12, t16 = (y8 & y10) ^ t12;
  const hx_plane t21 = t4 ^ t14 ^ y20, t22 = t6 ^ t16 ^ y19, t23 = t9 ^ t14 ^ y21, t24 = t11 ^ t16 ^ y18;

  /* Its inverse. */
  const hx_plane t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t29 = (t25 & t27) ^ t22;
  const hx_plane t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24, t36 = t24 & (t27 ^ t33);
  const hx_plane t37 = t36 ^ t23 ^ t33, t40 = t25 ^ (t29 & (t27 ^ t36));
  const hx_plane t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37, t45 = t42 ^ t41;

  /* The inverse in GF(256). */
  const hx_plane z0 = t44 & y15, z1 = t37 & y6, z2 = t33 & x7, z3 = t43 & y16, z4 = t40 & y1, z5 = t29 & y7;
  const hx_plane z6 = t42 & y11, z7 = t45 & y17, z8 = t41 & y10, z9 = t44 & y12, z10 = t37 & y3, z11 = t33 & y4;
  const hx_plane z12 = t43 & y13, z13 = t40 & y5, z14 = t29 & y2, z15 = t42 & y9, z16 = t45 & y14, z17 = t41 & y8;

  /* Out of the tower field, and through the linear map. */
  const hx_plane t46 = z15 ^ z16, t48 = z5 ^ z13, t49 = z9 ^ z10, t50 = z2 ^ z12, t52 = z7 ^ z8, t53 = z0 ^ z3;
  const hx_plane t54 = z6 ^ z7, t55 = z16 ^ z17, t57 = t50 ^ t53, t58 = z4 ^ t46, t59 = z3 ^ t54, t61 = z14 ^ t57;
  const hx_plane t62 = t52 ^ t58, t63 = t49 ^ t58, t64 = z4 ^ t59, t65 = t61 ^ t62, t66 = z1 ^ t63, t67 = t64 ^ t65;
  q[7] = t59 ^ t63;
  q[4] = t53 ^ t66;
  q[6] = t64 ^ q[4];
  q[5] = t55 ^ t67;
  q[3] = z2 ^ z5 ^ t66;
  q[2] = z10 ^ z11 ^ t65;
  q[1] = z12 ^ t48 ^ t62;
  q[0] = t48 ^ t46 ^ t57;
}

#endif
