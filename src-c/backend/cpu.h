/* What this processor can run. The one place that asks. */
#ifndef HX_BACKEND_CPU_H
#define HX_BACKEND_CPU_H
#include <stdint.h>

enum {
  HX_CPU_X86 = 1,    /* Every instruction that the x86 back end is compiled for. */
  HX_CPU_WIDE = 2,   /* VAES and VPCLMUL, on 256 bits. */
  HX_CPU_NEON = 4,   /* Every instruction that the neon back end is compiled for. */
  HX_CPU_AVX512 = 8, /* Every instruction that the avx512 back end is compiled for. */
};

uint32_t hx_cpu_features(void);

/* Hides the features outside the mask, so that tests can reach every path on one machine. */
void hx_cpu_restrict(uint32_t mask);

#endif
