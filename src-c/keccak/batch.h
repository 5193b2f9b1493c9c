/* SHAKE and SHA-3 (FIPS 202) on several messages of one length, each in a lane of a vector. */
#ifndef HX_KECCAK_BATCH_H
#define HX_KECCAK_BATCH_H
#include "backend/vector.h"
#include "keccak/shake.h"

#define HX_SPONGE_LANES (HX_REGISTER_LEN / sizeof(uint64_t))

/* A word of each sponge. */
typedef uint64_t hx_sponge_words __attribute__((vector_size(HX_REGISTER_LEN)));

/* Up to HX_SPONGE_LANES sponges that move in step. Lane l reads or writes its bytes at l * stride from the address
 * given, so a stride of 0 absorbs the same bytes into all. Idle lanes touch no memory. Wipe them after use. */
typedef struct {
  hx_sponge_words words[25];
  size_t rate;
  size_t at;
  size_t lanes;
} hx_sponges;

/* Both use as many lanes as there are messages left, at most all. A fork goes on from an unfinished sponge. */
void hx_sponges_start(hx_sponges *sponges, size_t rate, size_t left);
void hx_sponges_fork(hx_sponges *sponges, const hx_sponge *prefix, size_t left);

void hx_sponges_absorb(hx_sponges *sponges, const uint8_t *bytes, size_t stride, size_t len);
void hx_sponges_finish(hx_sponges *sponges, uint8_t suffix);
void hx_sponges_squeeze(uint8_t *out, size_t stride, hx_sponges *sponges, size_t len);

/* Absorbs one field of the protocols' XOF: its length in four bytes, then its bytes. */
void hx_sponges_absorb_field(hx_sponges *sponges, const uint8_t *bytes, size_t stride, size_t len);

/* Absorb an 8-byte integer field, which may be secret: numbers[l], or first + l * step, in lane l. */
void hx_sponges_absorb_numbers(hx_sponges *sponges, hx_sponge_words numbers);
void hx_sponges_absorb_counter(hx_sponges *sponges, uint64_t first, uint64_t step);

/* out[i] = XOF(the fields in `prefix`, first + i, items[i]). out may be items if they are one size. */
void hx_shake_numbered(uint8_t *out, size_t out_len, const hx_sponge *prefix, uint64_t first, const uint8_t *items,
                       size_t item_len, size_t count);

/* Sets out[i] to the first out_len bytes of SHAKE256(prefix || items[i]), for each i < count. */
HX_KERNEL void hx_shake256_batch(HX_OUT(count *out_len) out, HX_RANGE(0, 0x7fffffff) out_len,
                                 HX_SECRET HX_IN(prefix_len) prefix, size_t prefix_len,
                                 HX_SECRET HX_IN(count *item_len) items, HX_RANGE(0, 0x7fffffff) item_len,
                                 size_t count);

#endif
