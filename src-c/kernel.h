/* How a kernel is declared.
 *
 * A prototype that starts with HX_KERNEL is the one declaration of a function that JavaScript may call.
 * scripts/build/bindings.js reads it and writes the argument checks that both bindings run, and the TypeScript type:
 *
 *   HX_KERNEL void hx_xor(HX_OUT(len) out, HX_SECRET HX_IN(len) a, HX_IN(len) b, size_t len);
 *
 * becomes `kernels.xor(out, a, b, len)`, which throws a RangeError unless all three arrays hold exactly len bytes.
 *
 * A kernel has no heap, I/O, clock or random source. It returns nothing, or an int that is negative on failure, when
 * its outputs hold nothing of use. It stays within its arrays whatever they contain, saved state included. Byte arrays
 * have no alignment. Outputs overlap no input unless the contract allows it, and the checks refuse an overlap that
 * involves words. Unless its name ends in _vartime or its
 * contract says otherwise, no branch, address or loop count depends on an argument marked HX_SECRET. */
#ifndef HX_KERNEL_H
#define HX_KERNEL_H
#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels read words as little-endian");

#define HX_KERNEL
#define HX_SECRET

/* A Uint8Array of len bytes. A length may name constants, ranged numbers and at most one size_t. A product of any size
 * is checked safely, but each of its factors must fit in 64 bits. */
#define HX_IN(len) const uint8_t *
#define HX_OUT(len) uint8_t *
#define HX_INOUT(len) uint8_t *

/* A Uint32Array of count words. */
#define HX_IN_WORDS(count) const uint32_t *
#define HX_OUT_WORDS(count) uint32_t *
#define HX_INOUT_WORDS(count) uint32_t *

/* A number from min to max. The other numbers are size_t and uint32_t, below 2^32, and uint64_t, below 2^53. */
#define HX_RANGE(min, max) size_t

#define HX_INLINE static inline __attribute__((always_inline))
#define HX_UNROLL _Pragma("GCC unroll 128")

#define HX_BLOCK_LEN 16

/* These back ends have instructions for AES and for carry-less multiplication. The others have aes/sliced.h. */
#if defined(HX_BACKEND_X86) || defined(HX_BACKEND_NEON)
#define HX_HARDWARE_CRYPTO
#endif

enum { HX_OK = 0, HX_INVALID = -1 };

HX_INLINE size_t hx_min(size_t a, size_t b) { return a < b ? a : b; }

#endif
