/* The AES S-box as a circuit of 32 ANDs, after Boyar and Peralta, "A new combinational logic minimization technique
 * with applications to cryptology" (SEA 2010). The wires have the paper's names, where x0 is the highest bit.
 *
 * The circuit is a chain too long for a processor to overlap with the next. So it is cut into three steps, and each
 * step is taken for several groups before the next begins. */
#ifndef HX_AES_SBOX_H
#define HX_AES_SBOX_H
#include "backend/ordered.h"
#include "backend/plane.h"

/* The S-box's constant, which the circuit leaves out. MixColumns fixes it, so the round keys can carry it. */
#define HX_SBOX_CONSTANT 0x63

/* The wires that pass between the steps: x7 and then y1 to y17, and an element of GF(16). */
typedef struct {
  hx_plane y[18], norm[4];
} hx_sbox_wires;

/* The gates are in an order that keeps few wires live, and W holds them to it. */
#define W hx_settled

/* Into the tower field, and its norm in GF(16). */
HX_INLINE void hx_sbox_enter(hx_sbox_wires *wires, const hx_plane q[8]) {
  hx_plane *y = wires->y, *norm = wires->norm;
  const hx_plane x1 = W(q[6]), x4 = W(q[3]), x0 = W(q[7]), x6 = W(q[1]), y13 = y[13] = W(x0 ^ x6);
  const hx_plane x3 = W(q[4]), x5 = W(q[2]), y14 = y[14] = W(x3 ^ x5), y12 = y[12] = W(y13 ^ y14), t1 = W(x4 ^ y12);
  const hx_plane y20 = W(x1 ^ t1), y15 = y[15] = W(x5 ^ t1), t2 = W(y15 & y12), y8 = y[8] = W(x0 ^ x5);
  const hx_plane x7 = y[0] = W(q[0]), t0 = W(q[5] ^ x1), y1 = y[1] = W(x7 ^ t0), y5 = y[5] = W(x6 ^ y1);
  const hx_plane y3 = y[3] = W(y8 ^ y5), y6 = y[6] = W(y15 ^ x7), t4 = W(t2 ^ (y3 & y6)), t17 = W(y20 ^ t4);
  const hx_plane y10 = y[10] = W(t0 ^ y15), y9 = y[9] = W(x3 ^ x0), y11 = y[11] = W(y9 ^ y20);
  const hx_plane y17 = y[17] = W(y10 ^ y11), t12 = W(y11 & y9), t14 = W((y14 & y17) ^ t12);
  norm[0] = W(t17 ^ t14);
  const hx_plane y16 = y[16] = W(t0 ^ y11), y21 = W(y16 ^ y13), t7 = W(y13 & y16), t9 = W(t7 ^ (y1 & y5));
  norm[2] = W(W(y21 ^ t9) ^ t14);
  const hx_plane y18 = W(y16 ^ x0), y7 = y[7] = W(x7 ^ y11), y2 = y[2] = W(x0 ^ y1), t11 = W(t7 ^ (y7 & y2));
  const hx_plane t20 = W(y18 ^ t11), t16 = W((y10 & y8) ^ t12);
  norm[3] = W(t20 ^ t16);
  const hx_plane y4 = y[4] = W(y1 ^ x3), t6 = W((y4 & x7) ^ t2), y19 = W(y10 ^ y8);
  norm[1] = W(W(t6 ^ y19) ^ t16);
}

/* Replaces the norm by its inverse. */
HX_INLINE void hx_sbox_invert(hx_plane norm[4]) {
  const hx_plane t21 = norm[0], t22 = norm[1], t23 = norm[2], t24 = norm[3];
  const hx_plane t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t30 = t23 ^ t24, t31 = t22 ^ t26;
  const hx_plane t29 = (t25 & t27) ^ t22, t33 = (t31 & t30) ^ t24, t36 = t24 & (t27 ^ t33);
  norm[0] = t29;
  norm[1] = t33;
  norm[2] = t36 ^ (t23 ^ t33);
  norm[3] = t25 ^ (t29 & (t27 ^ t36));
}

/* The inverse in GF(256), out of the tower field, and through the linear map. */
HX_INLINE void hx_sbox_leave(hx_plane q[8], const hx_sbox_wires *wires) {
  const hx_plane *y = wires->y, *norm = wires->norm;
  const hx_plane t29 = W(norm[0]), t33 = W(norm[1]), t42 = W(t29 ^ t33), z6 = W(y[11] & t42);
  const hx_plane t37 = W(norm[2]), t40 = W(norm[3]), t41 = W(t37 ^ t40), t45 = W(t41 ^ t42), z7 = W(t45 & y[17]);
  const hx_plane t54 = W(z6 ^ z7), t43 = W(t40 ^ t29), z3 = W(y[16] & t43), t59 = W(t54 ^ z3), z4 = W(t40 & y[1]);
  const hx_plane z15 = W(y[9] & t42), z16 = W(y[14] & t45), t46 = W(z15 ^ z16), t58 = W(z4 ^ t46), t44 = W(t33 ^ t37);
  const hx_plane z9 = W(y[12] & t44), z10 = W(y[3] & t37), t49 = W(z9 ^ z10), t63 = W(t58 ^ t49);
  q[7] = W(t59 ^ t63);
  const hx_plane z0 = W(y[15] & t44), t53 = W(z0 ^ z3), z1 = W(t37 & y[6]), t66 = W(t63 ^ z1), s3 = W(t53 ^ t66);
  q[4] = s3;
  const hx_plane z2 = W(y[0] & t33), z5 = W(y[7] & t29), t51 = W(z2 ^ z5);
  q[3] = W(t66 ^ t51);
  const hx_plane t64 = W(z4 ^ t59);
  q[6] = W(t64 ^ s3);
  const hx_plane z14 = W(y[2] & t29), z12 = W(t43 & y[13]), t50 = W(z2 ^ z12), t57 = W(t50 ^ t53), t61 = W(z14 ^ t57);
  const hx_plane z8 = W(t41 & y[10]), t52 = W(z7 ^ z8), t62 = W(t58 ^ t52), t65 = W(t61 ^ t62), z11 = W(y[4] & t33);
  q[2] = W(t65 ^ W(z10 ^ z11));
  const hx_plane z17 = W(t41 & y[8]), t55 = W(z16 ^ z17);
  q[5] = W(t55 ^ W(t65 ^ t64));
  const hx_plane z13 = W(t40 & y[5]), t48 = W(z5 ^ z13);
  q[1] = W(W(t48 ^ z12) ^ t62);
  q[0] = W(W(t57 ^ t46) ^ t48);
}

#undef W

#endif
