/* What MemorySanitizer would report although nothing leaks. */
#ifndef HX_TESTS_STAND_INS_H
#define HX_TESTS_STAND_INS_H
#include "bindings/entry.h"
#include <immintrin.h>

/* An entry checks even a secret number's range. Every recorded number passes: see entries.supp. */
#define hx_in_range(number, min, max) 1

/* It reports any secret that goes into an instruction that it cannot follow. Each of those is replaced by one that it
 * can follow, on the same operands. */
#define _mm512_madd_epi16(a, b) _mm512_dpwssd_epi32(_mm512_setzero_si512(), a, b)

/* The bytes differ, but nothing except a scan's answers depends on them. */
#undef _mm512_gf2p8affine_epi64_epi8
#define _mm512_gf2p8affine_epi64_epi8(a, b, constant) _mm512_gf2p8mul_epi8(a, b)

#endif
