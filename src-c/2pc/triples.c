#include "2pc/triples.h"
#include "2pc/hash.h"

/* Leaky triples hashed at a time. */
enum { STEP = 64 };

/* W[x]. The two parties' add up to x times the sum of their deltas. */
HX_INLINE hx_block times_both_deltas(hx_share x, hx_block delta) { return hx_share_times_delta(x, delta) ^ x.mac; }

void hx_circuit_leaky_offer(uint8_t *offers, uint8_t *sums, const uint8_t *x, const uint8_t *y, const uint8_t *r,
                            const uint8_t *delta, const uint8_t *sid, size_t party, uint64_t first, size_t count) {
  static const char names[] = "GE";
  const hx_block offset = hx_load_block(delta);
  hx_circuit_hasher own, peers;
  hx_circuit_start_hasher(&own, sid, names + party, 1);
  hx_circuit_start_hasher(&peers, sid, names + 1 - party, 1);
  struct {
    hx_block key[STEP], other[STEP], mac[STEP];
  } h;
  for (size_t at = 0; at < count; at += STEP) {
    const size_t step = hx_min(STEP, count - at);
    for (size_t i = 0; i < step; i++) {
      const hx_share share = hx_share_at(x, at + i);
      h.key[i] = share.key;
      h.other[i] = share.key ^ offset;
      h.mac[i] = share.mac;
    }
    hx_circuit_hash(h.key, &own, first + at, h.key, step);
    hx_circuit_hash(h.other, &own, first + at, h.other, step);
    hx_circuit_hash(h.mac, &peers, first + at, h.mac, step);
    for (size_t i = 0, j = at; i < step; i++, j++) {
      const hx_block wy = times_both_deltas(hx_share_at(y, j), offset);
      const hx_block wr = times_both_deltas(hx_share_at(r, j), offset);
      const uint32_t bit = hx_low_bit(hx_share_at(x, j).mac);
      hx_store_block(offers + j * HX_BLOCK_LEN, h.key[i] ^ h.other[i] ^ wy);
      hx_store_block(sums + j * HX_BLOCK_LEN, h.key[i] ^ h.mac[i] ^ hx_block_if(bit, wy) ^ wr);
    }
  }
  hx_wipe(&h, sizeof h);
}

void hx_circuit_leaky_accept(uint8_t *bits, uint8_t *sums, const uint8_t *x, const uint8_t *offers, size_t count) {
  memset(bits, 0, (count + 7) / 8);
  for (size_t i = 0; i < count; i++, sums += HX_BLOCK_LEN) {
    const hx_block offer = hx_load_block(offers + i * HX_BLOCK_LEN);
    const hx_block sum = hx_load_block(sums) ^ hx_block_if(hx_low_bit(hx_share_at(x, i).mac), offer);
    hx_store_block(sums, sum);
    hx_put_bit(bits, i, hx_low_bit(sum >> 1));
  }
}

void hx_circuit_leaky_finish(uint8_t *sums, uint8_t *r, const uint8_t *bits, const uint8_t *delta, size_t party,
                             size_t count) {
  const hx_block offset = hx_load_block(delta);
  const hx_share one = hx_share_of_one(party, offset);
  for (size_t i = 0; i < count; i++, sums += HX_BLOCK_LEN, r += HX_SHARE_LEN) {
    const hx_block sum = hx_load_block(sums);
    const uint32_t d = hx_low_bit(sum >> 1) ^ hx_bit_at(bits, i);
    hx_store_block(sums, sum ^ hx_block_if(d, offset));
    hx_store_share(r, hx_share_sum(hx_load_share(r), hx_share_if(d, one)));
  }
}

static int turns_fit(const uint32_t *turns, size_t rows, size_t count) {
  for (size_t row = 1; row < rows; row++) {
    if (turns[row - 1] >= count) return 0;
  }
  return 1;
}

/* The leaky triple that a bucket takes from a row after the first. */
HX_INLINE size_t member(size_t bucket, size_t row, const uint32_t *turns, size_t count) {
  const size_t place = bucket + turns[row - 1];
  return row * count + (place < count ? place : place - count);
}

int hx_circuit_bucket_sums(uint8_t *sums, const uint8_t *y, const uint32_t *turns, size_t rows, size_t count) {
  if (!turns_fit(turns, rows, count)) return HX_INVALID;
  for (size_t row = 1; row < rows; row++) {
    for (size_t j = 0; j < count; j++, sums += HX_SHARE_LEN)
      hx_store_share(sums, hx_share_sum(hx_share_at(y, j), hx_share_at(y, member(j, row, turns, count))));
  }
  return HX_OK;
}

int hx_circuit_bucket_merge(uint8_t *triples, const uint8_t *shares, const uint8_t *opened, const uint32_t *turns,
                            size_t rows, size_t count) {
  if (!turns_fit(turns, rows, count)) return HX_INVALID;
  const size_t len = rows * count * HX_SHARE_LEN;
  const uint8_t *x = shares, *y = x + len, *z = y + len, *masks = z + len;
  for (size_t j = 0; j < count; j++) {
    hx_triple triple = {hx_share_at(x, j), hx_share_at(y, j), hx_share_at(z, j), hx_share_at(masks, j)};
    for (size_t row = 1; row < rows; row++) {
      const size_t i = member(j, row, turns, count);
      const hx_share correction = hx_share_if(hx_bit_at(opened, (row - 1) * count + j), hx_share_at(x, i));
      triple.a = hx_share_sum(triple.a, hx_share_at(x, i));
      triple.c = hx_share_sum(triple.c, hx_share_sum(hx_share_at(z, i), correction));
    }
    hx_store_triple(triples + j * HX_TRIPLE_LEN, triple);
  }
  return HX_OK;
}
