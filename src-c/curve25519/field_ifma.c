/* The field of field_ifma.h, from and to its other forms. */
#include "curve25519/field.h"

#if defined(HX_BACKEND_AVX512)

/* Bits that start at place `from` of a number, moved to a word that starts at place `to`. */
HX_INLINE hx_limb moved(hx_limb bits, size_t from, size_t to) {
  if (from >= to + 64 || to >= from + 64) return hx_limb_of(0);
  return from >= to ? bits << (from - to) : bits >> (to - from);
}

void hx_field_decode(hx_field *out, const hx_strings *strings) {
  HX_EACH_LIMB(i) {
    hx_limb bits = {0};
    HX_UNROLL for (size_t word = 0; word < 8; word++) {
      bits |= moved(hx_limb_widen(strings->words[word]), 32 * word, HX_LIMB_BITS * i);
    }
    out->words[i] = bits & HX_LIMB_MASK;
  }
}

/* Two packed words hold 52 bits, so limb i takes them i places up. */
void hx_field_unpack(hx_field *out, const hx_packed_field *packed) {
  HX_EACH_LIMB(i) {
    const hx_u32v radix = hx_lanes_of(HX_PAIR(1, 1 << HX_PACKED_BITS));
    const hx_limb low = hx_limb_widen(hx_pairs_dot(packed->words[2 * i], radix));
    const hx_limb high = hx_limb_widen(hx_pairs_dot(packed->words[2 * i + 1], radix));
    out->words[i] = (low << i) + (high << (2 * HX_PACKED_BITS + i));
  }
}

void hx_field_encode(hx_strings *out, const hx_field *a) {
  hx_limb x[HX_FIELD_WORDS], wraps = hx_limb_of(19);
  hx_limbs_carry(x, a);
  /* x is below 2 p. It is p or more just if x + 19 reaches 2^255, and then the low 255 bits of that sum are x - p. */
  HX_EACH_LIMB(i) wraps = (x[i] + wraps) >> HX_LIMB_BITS;
  hx_limb excess = 19 * wraps;
  HX_EACH_LIMB(i) {
    excess += x[i];
    x[i] = excess & HX_LIMB_MASK;
    excess >>= HX_LIMB_BITS;
  }
  HX_UNROLL for (size_t word = 0; word < 8; word++) {
    hx_limb bits = {0};
    HX_EACH_LIMB(i) bits |= moved(x[i], HX_LIMB_BITS * i, 32 * word);
    out->words[word] = __builtin_convertvector(bits, hx_u32v);
  }
}

#endif
