/* The divsteps of Bernstein and Yang, "Fast constant-time gcd computation and modular inversion", with their letters.
 * Starting from delta = 1/2, 590 steps bring g to zero for any 256-bit input (the bound that libsecp256k1 uses). That
 * takes a fraction of the time of a power, which would keep a whole vector busy even for one element. */
#include "curve25519/inverse.h"

#define BITS 30
#define MASK ((1U << BITS) - 1)
#define LIMBS 9
#define TOP_BITS 15 /* 255 = 8 * 30 + 15 */
#define ROUNDS 20   /* Of BITS steps each. */
#define INVERSE_OF_19 0x286bca1bU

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

/* (x a + y b + m p) / 2^BITS, with the m below 2^BITS that makes the division exact. For f and g, m is zero. */
static number combine(int64_t x, const number *a, int64_t y, const number *b) {
  number out;
  int64_t sum = x * a->limbs[0] + y * b->limbs[0];
  const int64_t m = (uint32_t)sum * INVERSE_OF_19 & MASK;
  sum = (sum - 19 * m) >> BITS;
  HX_CURVE_UNROLL for (size_t i = 1; i < LIMBS; i++) {
    sum += x * a->limbs[i] + y * b->limbs[i] + (i == LIMBS - 1 ? m << TOP_BITS : 0);
    out.limbs[i - 1] = (int32_t)(sum & MASK);
    sum >>= BITS;
  }
  out.limbs[LIMBS - 1] = (int32_t)sum;
  return out;
}

static void apply(const transition *t, number *a, number *b) {
  const number first = combine(t->u, a, t->v, b);
  *b = combine(t->q, a, t->r, b);
  *a = first;
}

/* Modulo p, f = d x and g = e x throughout, and f ends as 1 or -1. A round adds less than p to the size of d and e, so
 * they stay within 32 * 2^255. Replaces x by the low 255 bits of d, and returns the rest of d, plus 32. */
static uint32_t invert_lane(hx_strings *x, size_t lane, uint32_t *negative) {
  struct {
    number f, g, d, e;
  } w = {.f = {{MASK - 18, MASK, MASK, MASK, MASK, MASK, MASK, MASK, (1 << TOP_BITS) - 1}}, .e = {{1}}};
  for (size_t i = 0; i < LIMBS; i++) {
    const size_t word = i * BITS / 32;
    const uint64_t bits = x->words[word][lane] | (word < 7 ? (uint64_t)x->words[word + 1][lane] << 32 : 0);
    w.g.limbs[i] = (int32_t)(bits >> i * BITS % 32 & MASK);
  }
  uint32_t lead = UINT32_MAX;
  for (size_t round = 0; round < ROUNDS; round++) {
    const transition t = divsteps(&lead, w.f.limbs[0], w.g.limbs[0]);
    apply(&t, &w.f, &w.g);
    apply(&t, &w.d, &w.e);
  }
  for (size_t i = 0; i < 8; i++) {
    x->words[i][lane] = (uint32_t)w.d.limbs[i] >> 2 * i | (uint32_t)w.d.limbs[i + 1] << (BITS - 2 * i);
  }
  *negative |= (uint32_t)w.f.limbs[LIMBS - 1] >> 31 << lane;
  const uint32_t rest = (w.d.limbs[LIMBS - 1] >> TOP_BITS) + 32;
  hx_wipe(&w, sizeof w);
  return rest;
}

static void invert(hx_field *a, size_t lanes) {
  hx_strings strings;
  hx_u32v rests = {0};
  uint32_t negative = 0;
  hx_field_encode(&strings, a);
  for (size_t lane = 0; lane < lanes; lane++) rests[lane] = invert_lane(&strings, lane, &negative);
  const hx_field wrapped = hx_field_small(rests * 19), offset = hx_field_small(hx_lanes_of(32 * 19));
  hx_field_decode(a, &strings);
  hx_field_add(a, a, &wrapped);
  hx_field_sub(a, a, &offset);
  hx_field_negate_where(a, hx_lanes_from_bits(negative), a); /* Magnitude 3. */
  hx_wipe(&strings, sizeof strings);
}

/* Montgomery's trick, with ones standing in for zeros. */
void hx_field_invert_all(hx_field *groups, size_t count) {
  const size_t group_count = hx_groups_of(count);
  const hx_field one = hx_field_one(), zero = {0};
  hx_field before[HX_INVERT_MAX / HX_LANES], running = one;
  for (size_t i = 0; i < group_count; i++) {
    const hx_lane_mask is_zero = hx_field_is_zero(&groups[i]);
    hx_field_select(&groups[i], is_zero, &one, &groups[i]);
    hx_field_select(&before[i], is_zero, &zero, &running);
    hx_field_mul(&running, &running, &groups[i]);
  }
  invert(&running, hx_min(count, HX_LANES));
  for (size_t i = group_count; i-- > 0;) {
    const hx_field group = groups[i];
    hx_field_mul(&groups[i], &running, &before[i]);
    hx_field_mul(&running, &running, &group);
  }
  hx_wipe(before, group_count * sizeof *before);
}
