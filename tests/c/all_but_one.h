/* Makes src-c/backend/cpu.c see a processor with every extension but the one named in HIDDEN. qemu has no AVX-512 from
 * which to take one away. */
#ifndef HX_TESTS_ALL_BUT_ONE_H
#define HX_TESTS_ALL_BUT_ONE_H
#include <cpuid.h>
#include <stdlib.h>
#include <string.h>

static inline int is_shown(const char *extension) { return strcmp(extension, getenv("HIDDEN")) != 0; }
static inline unsigned unless_shown(const char *extension, unsigned bit) { return is_shown(extension) ? 0 : bit; }

static inline unsigned ecx_of(unsigned leaf) {
  if (leaf == 1) return ~unless_shown("f16c", bit_F16C);
  return ~(unless_shown("vaes", bit_VAES) | unless_shown("vpclmulqdq", bit_VPCLMULQDQ));
}

#undef __cpuid
#undef __cpuid_count
#define __cpuid(leaf, a, b, c, d) ((void)&(a), (void)&(b), (void)&(d), (c) = ecx_of(leaf))
#define __cpuid_count(leaf, subleaf, a, b, c, d) __cpuid(leaf, a, b, c, d)
#define __builtin_cpu_supports(extension) is_shown(extension)

#endif
