#include "darkmatter/trits.h"
#include "backend/vector.h"
#include "ct.h"

#define PACKED_LIMIT 243
#define EACH_BYTE 0x0101010101010101
/* A plane, with room for the whole words that are read and written at its end. */
#define PLANE_ROOM (HX_DM_MAX_LEN + HX_VECTOR_LEN)

typedef int8_t i8v __attribute__((vector_size(HX_VECTOR_LEN)));

static const uint8_t powers_of_3[6] = {1, 3, 9, 27, 81, PACKED_LIMIT};

static int verdict(uint32_t faults) {
  uint32_t valid = hx_mask_zero(faults);
  HX_DECLASSIFY(&valid, sizeof valid, "whether an encoding is well formed says nothing of the trits in a valid one");
  return valid ? HX_OK : HX_INVALID;
}

/* The bits of a plane's last byte that hold trits. */
static uint8_t last_byte_mask(size_t trits) { return (uint8_t)(0xff >> (0 - trits) % 8); }

int hx_dm_sift(uint8_t *kept, size_t kept_len, const uint8_t *streams, size_t stream_len, size_t count) {
  if (kept_len == 0) return HX_OK;
  for (; count > 0; count--, kept += kept_len, streams += stream_len) {
    size_t found = 0;
    for (size_t at = 0; at < stream_len && found < kept_len; at++) {
      const uint8_t byte = streams[at];
      uint32_t accepted = (uint32_t)(byte - PACKED_LIMIT) >> 31;
      HX_DECLASSIFY(&accepted, sizeof accepted, "the bytes that are skipped are independent of those kept");
      kept[found] = byte;
      found += accepted;
    }
    if (found < kept_len) return HX_INVALID;
  }
  return HX_OK;
}

int hx_dm_check_trits(const uint8_t *packed, size_t trits, size_t count) {
  const size_t len = HX_DM_PACKED_LEN(trits), total = count * len;
  uint32_t faults = 0;
  hx_u8v lane_faults = {0};
  size_t at = 0;
  for (; at + HX_VECTOR_LEN <= total; at += HX_VECTOR_LEN)
    lane_faults |= (hx_u8v)(hx_load_vector(packed + at) >= PACKED_LIMIT);
  for (size_t l = 0; l < HX_VECTOR_LEN / 4; l++) faults |= ((hx_u32v)lane_faults)[l];
  for (; at < total; at++) faults |= ~hx_mask_less(packed[at], PACKED_LIMIT);
  const uint32_t last_limit = powers_of_3[(trits - 1) % 5 + 1];
  for (size_t i = 1; i <= count; i++) faults |= ~hx_mask_less(packed[i * len - 1], last_limit);
  return verdict(faults);
}

/* Closes up the low five bits of eight bytes into 40 bits. */
HX_INLINE hx_u64v squeeze(hx_u64v x) {
  x = (x & 0x001f001f001f001f) | (x >> 3 & 0x03e003e003e003e0);
  x = (x & 0x000003ff000003ff) | (x >> 6 & 0x000ffc00000ffc00);
  return (x & 0xfffff) | (x >> 12 & 0xfffff00000);
}

/* The reverse, from the low 40 bits. */
HX_INLINE uint64_t spread(uint64_t x) {
  x = (x & 0xfffff) | (x & 0xfffff00000) << 12;
  x = (x & 0x000003ff000003ff) | (x & 0x000ffc00000ffc00) << 6;
  return (x & 0x001f001f001f001f) | (x & 0x03e003e003e003e0) << 3;
}

/* Finds the digits by comparison, highest first. Writes 5 bits of each plane for each byte, and 3 bytes beyond. */
HX_INLINE void unpack_vector(uint8_t *ones, uint8_t *twos, hx_u8v packed) {
  hx_u8v rest = packed ^ 0x80, nonzero = {0}, two = {0}; /* The offset suits signed comparisons, which are cheaper. */
  HX_UNROLL for (int digit = 4; digit >= 0; digit--) {
    const uint8_t weight = powers_of_3[digit];
    const hx_u8v once = (hx_u8v)((i8v)rest > (int8_t)(weight - 129));
    const hx_u8v twice = (hx_u8v)((i8v)rest > (int8_t)(2 * weight - 129));
    rest -= (once & weight) + (twice & weight);
    nonzero += nonzero - once;
    two += two - twice;
  }
  const hx_u64v one_bits = squeeze((hx_u64v)(nonzero ^ two)), two_bits = squeeze((hx_u64v)two);
  HX_UNROLL for (size_t l = 0; l < HX_VECTOR_LEN / 8; l++) {
    hx_store_u64(ones + 5 * l, one_bits[l]);
    hx_store_u64(twos + 5 * l, two_bits[l]);
  }
}

/* A copy of a length that is not fixed would be a slow call in WebAssembly. The barriers keep the compiler from
 * making these loops into one. */
HX_INLINE void copy_short(uint8_t *to, const uint8_t *from, size_t len) {
  size_t at = 0;
  for (; at + 8 <= len; at += 8) hx_store_u64(to + at, hx_load_u64(from + hx_barrier((uint32_t)at)));
  for (; at < len; at++) to[at] = from[hx_barrier((uint32_t)at)];
}

void hx_dm_unpack_trits(uint8_t *planes, const uint8_t *packed, size_t trits, size_t count) {
  const size_t len = HX_DM_PACKED_LEN(trits), plane_len = HX_DM_PLANES_LEN(trits) / 2;
  uint8_t bits[2][PLANE_ROOM], tail[HX_VECTOR_LEN] = {0};
  for (; count > 0; count--, packed += len) {
    for (size_t at = 0; at < len; at += HX_VECTOR_LEN) {
      const size_t left = count * len - at;
      const uint8_t *bytes = left < HX_VECTOR_LEN ? memcpy(tail, packed + at, left) : packed + at;
      unpack_vector(bits[0] + at / 8 * 5, bits[1] + at / 8 * 5, hx_load_vector(bytes));
    }
    for (size_t plane = 0; plane < 2; plane++, planes += plane_len) {
      copy_short(planes, bits[plane], plane_len);
      planes[plane_len - 1] &= last_byte_mask(trits);
    }
  }
  hx_wipe(bits, sizeof bits);
  hx_wipe(tail, sizeof tail);
}

void hx_dm_pack_trits(uint8_t *packed, const uint8_t *planes, size_t trits, size_t count) {
  const size_t len = HX_DM_PACKED_LEN(trits), plane_len = HX_DM_PLANES_LEN(trits) / 2;
  uint8_t bits[2][PLANE_ROOM] = {0}, bytes[HX_DM_PACKED_LEN(HX_DM_MAX_BITS) + 8];
  for (; count > 0; count--, packed += len) {
    for (size_t plane = 0; plane < 2; plane++, planes += plane_len) copy_short(bits[plane], planes, plane_len);
    for (size_t at = 0; at < len; at += 8) {
      const uint64_t ones = spread(hx_load_u64(bits[0] + at / 8 * 5)), twos = spread(hx_load_u64(bits[1] + at / 8 * 5));
      uint64_t word = 0;
      for (int digit = 4; digit >= 0; digit--)
        word = 3 * word + (ones >> digit & EACH_BYTE) + 2 * (twos >> digit & EACH_BYTE);
      hx_store_u64(bytes + at, word);
    }
    copy_short(packed, bytes, len);
  }
  hx_wipe(bits, sizeof bits);
  hx_wipe(bytes, sizeof bytes);
}

int hx_dm_add_trits(uint8_t *sums, const uint8_t *terms, size_t trits, size_t count) {
  const size_t len = HX_DM_PLANES_LEN(trits) / 2;
  uint32_t faults = 0;
  for (; count > 0; count--, sums += 2 * len, terms += 2 * len) {
    faults |= (sums[len - 1] | sums[2 * len - 1] | terms[len - 1] | terms[2 * len - 1]) & ~last_byte_mask(trits);
    for (size_t i = 0; i < len; i++) {
      const uint8_t a1 = sums[i], a2 = sums[len + i], b1 = terms[i], b2 = terms[len + i];
      const uint8_t differ = (a1 | b2) ^ (a2 | b1);
      faults |= (a1 & a2) | (b1 & b2);
      sums[i] = (a2 | b2) ^ differ;
      sums[len + i] = (a1 | b1) ^ differ;
    }
  }
  return verdict(faults);
}
