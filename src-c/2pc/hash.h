/* H(name, i, x): TMMO with the tweak i, under a key that changes every 1,024 tweaks. */
#ifndef HX_2PC_HASH_H
#define HX_2PC_HASH_H
#include "2pc/shares.h"
#include "aes/aes.h"

enum { HX_TWEAKS_PER_KEY = 1024 };

/* It keeps its latest key, which is public. */
typedef struct {
  hx_aes_key key;
  uint64_t key_number;
  const uint8_t *sid;
  const char *name;
  size_t name_len;
} hx_circuit_hasher;

void hx_circuit_start_hasher(hx_circuit_hasher *hasher, const uint8_t *sid, const char *name, size_t name_len);

/* out[i] = H(name, tweak + i, in[i]). out may be in. */
void hx_circuit_hash(hx_block *out, hx_circuit_hasher *hasher, uint64_t tweak, const hx_block *in, size_t count);

#endif
