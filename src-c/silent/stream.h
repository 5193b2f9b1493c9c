/* The stream that Ferret's code and coefficients come from: ChaCha8, with a nonce of zero. */
#ifndef HX_SILENT_STREAM_H
#define HX_SILENT_STREAM_H
#include "chacha/chacha.h"

#define HX_SILENT_SEED_LEN 32

/* The check and the code take leaves in spans of this many, each of which uses whole groups. */
#define HX_SILENT_SPAN 64
#define HX_SILENT_MAX_SPANS 0x40000

/* The spans whose part of the stream is worth computing at once, since it fills the widest vectors. */
enum { HX_SILENT_RUN = 4 };

/* Writes the groups from number `first` on, which may be secret. */
HX_INLINE void hx_silent_stream(uint8_t *out, const uint8_t seed[HX_SILENT_SEED_LEN], uint32_t first, size_t groups) {
  hx_chacha_groups(out, &(hx_chacha){.key = seed, .key_len = HX_SILENT_SEED_LEN, .rounds = 8}, first, groups);
}

#endif
