#include "darkmatter/transfer.h"
#include "ct.h"
#include "darkmatter/z3.h"

void hx_dm_offer_tuple(uint8_t *u, uint8_t *v, uint8_t *d, uint8_t *g, const uint8_t *key, const uint8_t *pads_0,
                       const uint8_t *pads_1, size_t blocks) {
  const size_t len = HX_DM_LEN(1, blocks), n = 8 * len;
  memset(v, 0, 2 * len);
  memset(g, 0, 2 * len);
  for (size_t i = 0; i < n; i++) {
    const uint32_t p = hx_bit_at(d, i), q0 = pads_0[n * len + i], q1 = pads_1[n * len + i];
    hx_z3_put(v, len, i, 1 + p + q0 + 2 * q1); /* Mod 3, adding twice subtracts. */
    hx_z3_put(g, len, i, p + 2 * q0);
  }
  for (size_t j = 0; j < n; j++, u += len, pads_0 += len, pads_1 += len) {
    /* Column j starts at bit n - j of the key: from 1 to 8 bits into `from`. */
    const uint8_t *from = key + len - 1 - j / 8;
    for (size_t b = 0; b < len; b++) u[b] = (uint8_t)(pads_0[b] ^ pads_1[b] ^ hx_load_u16(from + b) >> (8 - j % 8));
    hx_xor_bytes(d, d, pads_0, len);
  }
}

void hx_dm_accept_tuple(uint8_t *a, uint8_t *g, const uint8_t *u, const uint8_t *v, const uint8_t *choices,
                        const uint8_t *pads, size_t blocks) {
  const size_t len = HX_DM_LEN(1, blocks), n = 8 * len;
  const uint8_t *r = choices, *q = choices + len;
  memset(g, 0, 2 * len);
  for (size_t i = 0; i < n; i++) {
    const uint32_t correction = hx_bit_at(v, i) + 2 * hx_bit_at(v + len, i);
    hx_z3_put(g, len, i, pads[n * len + i] + (hx_mask_bit(q, i) & correction));
  }
  memcpy(a, q, len);
  for (size_t j = 0; j < n; j++, u += len, pads += len) {
    const uint8_t mask = (uint8_t)hx_mask_bit(r, j);
    for (size_t b = 0; b < len; b++) a[b] ^= pads[b] ^ (mask & u[b]);
  }
}
