/* The divsteps of Bernstein and Yang, "Fast constant-time gcd computation and modular inversion", with their letters.
 * Starting from delta = 1/2, 590 steps bring g to zero for any 256-bit input (the bound that libsecp256k1 uses). That
 * takes a fraction of the time of a power, which would keep a whole vector busy even for one element. */
#include "curve25519/divsteps.h"
#include "compact.h"
#include "ct.h"

#define BITS 30
#define MASK ((1U << BITS) - 1)
#define LIMBS 9
#define ROUNDS 20 /* Of BITS steps each. */

/* Radix 2^30. Only the top limb may be negative. */
typedef struct {
  int32_t limbs[LIMBS];
} number;

/* BITS steps take (f, g) to (u f + v g, q f + r g) / 2^BITS, where |u| + |v| and |q| + |r| are at most 2^BITS. */
typedef struct {
  int32_t u, v, q, r;
} transition;

/* The steps depend only on the low bits of f and g, and on `lead`, which is -delta - 1/2. */
static transition divsteps(uint32_t *lead, uint32_t f, uint32_t g) {
  uint32_t u = 1, v = 0, q = 0, r = 1, z = *lead;
  for (size_t step = 0; step < BITS; step++) {
    const uint32_t ahead = hx_mask(z >> 31), odd = hx_mask(g), swap = ahead & odd;
    g += ((f ^ ahead) - ahead) & odd;
    q += ((u ^ ahead) - ahead) & odd;
    r += ((v ^ ahead) - ahead) & odd;
    f += g & swap;
    u = (u + (q & swap)) << 1;
    v = (v + (r & swap)) << 1;
    g >>= 1;
    z = (z ^ swap) - 1;
  }
  *lead = z;
  return (transition){(int32_t)u, (int32_t)v, (int32_t)q, (int32_t)r};
}

/* (x a + y b + m modulus) / 2^BITS, with the m below 2^BITS that makes the division exact. For f and g, m is zero. */
HX_OUTLINE static number combine(int64_t x, const number *a, int64_t y, const number *b, const hx_modulus *modulus) {
  number out;
  int64_t sum = x * a->limbs[0] + y * b->limbs[0];
  const int64_t m = (uint32_t)sum * modulus->negated_inverse & MASK;
  sum = (sum + m * modulus->limbs[0]) >> BITS;
  for (size_t i = 1; i < LIMBS; i++) {
    sum += x * a->limbs[i] + y * b->limbs[i] + m * modulus->limbs[i];
    out.limbs[i - 1] = (int32_t)(sum & MASK);
    sum >>= BITS;
  }
  out.limbs[LIMBS - 1] = (int32_t)sum;
  return out;
}

static void apply(const transition *t, number *a, number *b, const hx_modulus *modulus) {
  const number first = combine(t->u, a, t->v, b, modulus);
  *b = combine(t->q, a, t->r, b, modulus);
  *a = first;
}

/* For the input x, f = d x and g = e x throughout, and f ends as 1 or -1. A round adds less than the modulus to the
 * size of d and e, so adding 32 times the modulus makes the result positive. */
void hx_invert_words(uint32_t words[9], const hx_modulus *modulus) {
  struct {
    number f, g, d, e;
  } w = {.e = {{1}}};
  memcpy(w.f.limbs, modulus->limbs, sizeof w.f.limbs);
  HX_ROLLED for (size_t i = 0; i < LIMBS; i++) {
    const size_t word = i * BITS / 32;
    w.g.limbs[i] = (int32_t)((words[word] | (uint64_t)words[word + 1] << 32) >> i * BITS % 32 & MASK);
  }
  uint32_t lead = UINT32_MAX;
  for (size_t round = 0; round < ROUNDS; round++) {
    const transition t = divsteps(&lead, w.f.limbs[0], w.g.limbs[0]);
    apply(&t, &w.f, &w.g, modulus);
    apply(&t, &w.d, &w.e, modulus);
  }
  const int64_t sign = (int32_t)(hx_mask((uint32_t)w.f.limbs[LIMBS - 1] >> 31) | 1);
  int64_t sum = 0;
  HX_ROLLED for (size_t i = 0; i < LIMBS; i++) {
    sum += sign * w.d.limbs[i] + 32 * (int64_t)modulus->limbs[i];
    const uint32_t limb = (uint32_t)sum & MASK;
    if (i > 0) words[i - 1] |= limb << (32 - 2 * i);
    words[i] = limb >> 2 * i;
    sum >>= BITS;
  }
  hx_wipe(&w, sizeof w);
}
