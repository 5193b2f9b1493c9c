/* The stream that Ferret's code and coefficients come from: ChaCha8 (Bernstein, 2008), with a 32-bit block counter in
 * word 12 and zeros in words 13 to 15. It is cut into groups of eight blocks. A group holds word 0 of each of its
 * blocks, then word 1 of each, and so on, which is how vectors compute them. */
#ifndef HX_SILENT_STREAM_H
#define HX_SILENT_STREAM_H
#include "kernel.h"

#define HX_SILENT_SEED_LEN 32

/* The check and the code take leaves in spans of this many, each of which uses whole groups. */
#define HX_SILENT_SPAN 64
#define HX_SILENT_MAX_SPANS 0x40000

enum { HX_SILENT_GROUP_LEN = 512 };

/* Writes the groups from number `first` on, which may be secret. */
void hx_silent_stream(uint8_t *out, const uint8_t seed[HX_SILENT_SEED_LEN], uint32_t first, size_t groups);

#endif
