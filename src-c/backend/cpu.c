#include "backend/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>

/* For AVX, the builtin also checks that the operating system saves the wide registers. */
#define HAS(feature) __builtin_cpu_supports(feature)

/* The rest of what that back end's flags name. With clang, they also imply FMA and F16C. */
static int has_avx512(void) {
  unsigned eax, ebx, ecx, edx;
  __cpuid(1, eax, ebx, ecx, edx);
  return HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512ifma") &&
         HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vnni") && HAS("gfni") && HAS("fma") && (ecx & bit_F16C);
}

static uint32_t detect(void) {
  /* The compiler may use all that the flags in scripts/build/compile.js name, and all that -mavx2 implies. A virtual
   * machine can hide any one of them. */
  const int named = HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("aes") && HAS("pclmul") && HAS("popcnt");
  const int implied = HAS("sse3") && HAS("ssse3") && HAS("sse4.1") && HAS("sse4.2") && HAS("avx");
  if (!named || !implied) return 0;
  unsigned eax, ebx, ecx, edx;
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  if (!(ecx & bit_VAES) || !(ecx & bit_VPCLMULQDQ)) return HX_CPU_X86;
  return HX_CPU_X86 | HX_CPU_WIDE | (has_avx512() ? HX_CPU_AVX512 : 0);
}
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

/* The compiler's flag for AES and PMULL also allows the SHA instructions. */
#define NEEDED (HWCAP_ASIMD | HWCAP_AES | HWCAP_PMULL | HWCAP_SHA1 | HWCAP_SHA2)

static uint32_t detect(void) { return (getauxval(AT_HWCAP) & NEEDED) == NEEDED ? HX_CPU_NEON : 0; }
#elif defined(__aarch64__) && defined(__APPLE__)
/* All of Apple's 64-bit processors have the cryptographic extension. */
static uint32_t detect(void) { return HX_CPU_NEON; }
#else
static uint32_t detect(void) { return 0; }
#endif

#define DETECTED 0x80000000U
static uint32_t cached; /* Worker threads may race to fill it, with the same value. */

uint32_t hx_cpu_features(void) {
  if (!__atomic_load_n(&cached, __ATOMIC_RELAXED)) hx_cpu_restrict(UINT32_MAX);
  return __atomic_load_n(&cached, __ATOMIC_RELAXED) & ~DETECTED;
}

void hx_cpu_restrict(uint32_t mask) { __atomic_store_n(&cached, (detect() & mask) | DETECTED, __ATOMIC_RELAXED); }
