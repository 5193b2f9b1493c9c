/* The vector types that every kernel is written in.
 *
 * They are the compiler's own, so C's operators work lane by lane on every back end. The build defines
 * HX_BACKEND_X86, HX_BACKEND_NEON or HX_BACKEND_WASM_SIMD, or none for portable code. An operation that C cannot spell
 * gets a function in this folder, the only place for intrinsics. Never use ?: on vectors: V8 compiles it to a jump.
 *
 * HX_BACKEND_AVX512 comes on top of HX_BACKEND_X86. There a vector is a whole register, except in the folders that
 * scripts/build/compile.js leaves at half of one. So folders may differ in width, and no vector passes between them. */
#ifndef HX_BACKEND_VECTOR_H
#define HX_BACKEND_VECTOR_H
#include "kernel.h"
#include <string.h>

#if defined(HX_BACKEND_X86)
#include <immintrin.h>
#if defined(HX_WIDE_VECTORS)
#define HX_VECTOR_LEN 64
#define HX_X86(intrinsic) _mm512_##intrinsic
typedef __m512i hx_x86;
#else
#define HX_VECTOR_LEN 32
#define HX_X86(intrinsic) _mm256_##intrinsic
typedef __m256i hx_x86;
#endif
#elif defined(HX_BACKEND_NEON)
#include <arm_neon.h>
#define HX_VECTOR_LEN 16
#elif defined(HX_BACKEND_WASM_SIMD)
#include <wasm_simd128.h>
#define HX_VECTOR_LEN 16
#else
#define HX_VECTOR_LEN 16
#endif

/* The width of a register, which is the same in every folder. */
#if defined(HX_BACKEND_AVX512)
#define HX_REGISTER_LEN 64
#else
#define HX_REGISTER_LEN HX_VECTOR_LEN
#endif

/* Results never depend on a vector's width. */
typedef uint8_t hx_u8v __attribute__((vector_size(HX_VECTOR_LEN)));
typedef uint16_t hx_u16v __attribute__((vector_size(HX_VECTOR_LEN)));
typedef int16_t hx_i16v __attribute__((vector_size(HX_VECTOR_LEN)));
typedef uint32_t hx_u32v __attribute__((vector_size(HX_VECTOR_LEN)));
typedef int32_t hx_i32v __attribute__((vector_size(HX_VECTOR_LEN)));
typedef uint64_t hx_u64v __attribute__((vector_size(HX_VECTOR_LEN)));

/* Sixteen bytes on every back end: an AES block or an element of GF(2^128), low half first. */
typedef uint64_t hx_block __attribute__((vector_size(HX_BLOCK_LEN)));

/* The lanes of a and then of b, picked by a constant index for each lane of the result. All three have the same type.
 * GCC has no __builtin_shufflevector before version 12. */
#if defined(__clang__)
#define HX_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define HX_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

/* Defines hx_load_<name> and hx_store_<name>, which need no alignment. */
#define HX_DEFINE_ACCESS(name, type)                                                                                   \
  HX_INLINE type hx_load_##name(const void *from) {                                                                    \
    type value;                                                                                                        \
    memcpy(&value, from, sizeof value);                                                                                \
    return value;                                                                                                      \
  }                                                                                                                    \
  HX_INLINE void hx_store_##name(void *to, type value) { memcpy(to, &value, sizeof value); }

HX_DEFINE_ACCESS(u16, uint16_t)
HX_DEFINE_ACCESS(u32, uint32_t)
HX_DEFINE_ACCESS(u64, uint64_t)
HX_DEFINE_ACCESS(block, hx_block)
HX_DEFINE_ACCESS(vector, hx_u8v)

/* out = a XOR b. out may be a or b. */
HX_INLINE void hx_xor_bytes(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t len) {
  size_t i = 0;
  for (; i + HX_VECTOR_LEN <= len; i += HX_VECTOR_LEN)
    hx_store_vector(out + i, hx_load_vector(a + i) ^ hx_load_vector(b + i));
  for (; i < len; i++) out[i] = a[i] ^ b[i];
}

/* out[i] = table[indices[i]], within each group of 16 lanes. Indices are below 16, and may be secret. */
HX_INLINE hx_u8v hx_shuffle_bytes(hx_u8v table, hx_u8v indices) {
#if defined(HX_BACKEND_X86)
  return (hx_u8v)HX_X86(shuffle_epi8)((hx_x86)table, (hx_x86)indices);
#elif defined(HX_BACKEND_NEON)
  return (hx_u8v)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
#elif defined(HX_BACKEND_WASM_SIMD)
  return (hx_u8v)wasm_i8x16_swizzle((v128_t)table, (v128_t)indices);
#else
  hx_u8v out = {0};
  for (uint8_t entry = 0; entry < 16; entry++) out |= (hx_u8v)(indices == entry) & table[entry];
  return out;
#endif
}

#endif
