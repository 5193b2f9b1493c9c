/* What this processor can run. The one place that asks. */
#ifndef HX_BACKEND_CPU_H
#define HX_BACKEND_CPU_H
#include <stdint.h>

enum {
  HX_CPU_X86 = 1,  /* AVX2, BMI2, AES-NI and PCLMUL: all that the x86 back end assumes. */
  HX_CPU_WIDE = 2, /* VAES and VPCLMUL, on 256 bits. */
};

uint32_t hx_cpu_features(void);

/* Hides the features outside the mask, so that tests can reach every path on one machine. */
void hx_cpu_restrict(uint32_t mask);

#endif
