#include "planted.h"
#include "backend/vector.h"
#include "ct.h"

void hx_planted_branch(uint8_t *out, const uint8_t *secret) {
  if (secret[15] & 1) hx_wipe(out, 16);
}

/* The secret reaches the branch only through a borrow. */
void hx_planted_carry(uint8_t *out, const uint8_t *secret) {
  if (hx_barrier((hx_barrier(secret[15] & 15) - 1) >> 31)) hx_wipe(out, 16);
}

void hx_planted_address(uint8_t *out, const uint8_t *secret) { out[secret[15] % 16] = 1; }

void hx_planted_number(uint8_t *out, uint32_t secret) { out[secret % 16] = 1; }

int hx_planted_status(const uint8_t *secret) { return secret[0]; }

void hx_planted_select(uint8_t *vectors, const uint8_t *secret) {
  const hx_block a = hx_load_block(vectors), b = hx_load_block(vectors + 16);
  hx_store_block(vectors, secret[0] ? a + b : a ^ b);
}

void hx_planted_division(uint8_t *out, const uint8_t *secret, size_t divisor) { out[0] = secret[0] / divisor; }

int hx_planted_overrun(const uint8_t *bytes, size_t len, uint32_t index) { return index <= len ? bytes[index] : 0; }

void hx_planted_spill(uint8_t *out) { out[64] = 1; }

int hx_planted_shift(size_t bits) { return (int)(UINT32_MAX >> bits) & 1; }

void hx_planted_wrap(uint8_t *out, size_t a, size_t b, size_t c) { memset(out, 0, (a * b * c + 7) / 8); }

__attribute__((noinline)) static void inner_frame(void) {
  uint8_t frame[70000];
  hx_wipe(frame, sizeof frame);
}

void hx_planted_stack(uint8_t *out) {
  uint8_t frame[70000];
  inner_frame();
  hx_wipe(frame, sizeof frame);
  memcpy(out, frame, 16);
}

void hx_planted_char(uint8_t *out) { memset(out, (char)0x80 / 2, 16); }
