#include "2pc/authenticated.h"

typedef struct {
  hx_share alpha, beta, s;
} product;

HX_DEFINE_ACCESS(product, product)

int hx_circuit_mask_wires(uint8_t *sums, uint8_t *masks, const uint8_t *triples, const uint32_t *gates, size_t count,
                          size_t ands, size_t slots) {
  if (!hx_gates_fit(gates, count, ands, slots)) return HX_INVALID;
  for (size_t i = 0; i < count; i++) {
    const hx_gate gate = hx_gate_at(gates, i);
    const hx_share alpha = hx_share_at(masks, gate.a), beta = hx_share_at(masks, gate.b);
    if (gate.flags & HX_GATE_AND) {
      const hx_triple triple = hx_load_triple(triples);
      hx_store_share(sums, hx_share_sum(alpha, triple.a));
      hx_store_share(sums + HX_SHARE_LEN, hx_share_sum(beta, triple.b));
      hx_store_share(masks + gate.out * HX_SHARE_LEN, triple.mask);
      triples += HX_TRIPLE_LEN;
      sums += (size_t)2 * HX_SHARE_LEN;
    } else {
      hx_store_share(masks + gate.out * HX_SHARE_LEN, hx_share_sum(alpha, beta));
    }
  }
  return HX_OK;
}

void hx_circuit_multiply(uint8_t *products, const uint8_t *triples, const uint8_t *sums, const uint8_t *opened,
                         const uint8_t *delta, size_t party, size_t ands) {
  const hx_share one = hx_share_of_one(party, hx_load_block(delta));
  for (size_t i = 0; i < ands; i++) {
    const hx_triple triple = hx_load_triple(triples + i * HX_TRIPLE_LEN);
    const uint32_t e = hx_bit_at(opened, 2 * i), f = hx_bit_at(opened, 2 * i + 1);
    hx_share s = hx_share_sum(triple.c, triple.mask);
    s = hx_share_sum(s, hx_share_sum(hx_share_if(e, triple.b), hx_share_if(f, triple.a)));
    s = hx_share_sum(s, hx_share_if(e & f, one));
    const hx_share alpha = hx_share_sum(hx_share_at(sums, 2 * i), triple.a);
    const hx_share beta = hx_share_sum(hx_share_at(sums, 2 * i + 1), triple.b);
    hx_store_product(products + i * HX_PRODUCT_LEN, (product){alpha, beta, s});
  }
}

int hx_circuit_garble(uint8_t *tables, uint8_t *colours, uint8_t *labels, const uint8_t *products, const uint8_t *delta,
                      const uint8_t *sid, uint64_t first, const uint32_t *gates, size_t count, size_t ands,
                      size_t slots) {
  if (!hx_gates_fit(gates, count, ands, slots)) return HX_INVALID;
  memset(colours, 0, (ands + 7) / 8);
  const hx_block offset = hx_load_block(delta);
  /* The hashes of the labels plus delta feed only the tables, so those of narrow layers wait until a group is full. */
  hx_block others[2 * HX_GROUP_ANDS];
  size_t done = 0, waiting = 0;
  hx_walk walk;
  for (hx_start_walk(&walk, gates, count, sid, first); hx_next_group(&walk, labels, NULL);) {
    for (size_t i = 0; i < walk.len; i++, done++, waiting++) {
      const product p = hx_load_product(products + done * HX_PRODUCT_LEN);
      const hx_block x = walk.inputs[2 * i], hash_x = walk.hashes[2 * i], hash_y = walk.hashes[2 * i + 1];
      const hx_block label = hash_x ^ hash_y ^ hx_share_times_delta(p.s, offset);
      hx_store_block(labels + hx_gate_at(walk.gates, i).out * HX_BLOCK_LEN, label);
      hx_put_bit(colours, done, hx_low_bit(label));
      hx_store_block(tables + done * HX_GARBLED_LEN, hash_x ^ hx_share_times_delta(p.beta, offset));
      hx_store_block(tables + done * HX_GARBLED_LEN + HX_BLOCK_LEN, hash_y ^ x ^ hx_share_times_delta(p.alpha, offset));
      others[2 * waiting] = x ^ offset;
      others[2 * waiting + 1] = walk.inputs[2 * i + 1] ^ offset;
    }
    if (done < ands && (first + done) % HX_GROUP_ANDS != 0) continue;
    uint8_t *rows = tables + (done - waiting) * HX_GARBLED_LEN;
    hx_circuit_hash(others, &walk.hasher, 2 * (first + done - waiting), others, 2 * waiting);
    hx_xor_bytes(rows, rows, (const uint8_t *)others, waiting * HX_GARBLED_LEN);
    waiting = 0;
  }
  hx_wipe(others, sizeof others);
  hx_wipe(&walk, sizeof walk);
  return HX_OK;
}

/* [u], for an AND whose inputs have these masked values. */
HX_INLINE hx_share masked_product(const uint8_t *products, size_t i, uint32_t alpha, uint32_t beta) {
  const product p = hx_load_product(products + i * HX_PRODUCT_LEN);
  return hx_share_sum(p.s, hx_share_sum(hx_share_if(alpha, p.beta), hx_share_if(beta, p.alpha)));
}

int hx_circuit_evaluate(uint8_t *masked, uint8_t *errors, uint8_t *labels, uint8_t *values, const uint8_t *products,
                        const uint8_t *tables, const uint8_t *colours, const uint8_t *delta, const uint8_t *sid,
                        uint64_t first, const uint32_t *gates, size_t count, size_t ands, size_t slots) {
  if (!hx_gates_fit(gates, count, ands, slots)) return HX_INVALID;
  memset(masked, 0, (ands + 7) / 8);
  const hx_share one = hx_share_of_one(1, hx_load_block(delta));
  size_t done = 0;
  hx_walk walk;
  for (hx_start_walk(&walk, gates, count, sid, first); hx_next_group(&walk, labels, values);) {
    for (size_t i = 0; i < walk.len; i++, done++) {
      const hx_gate gate = hx_gate_at(walk.gates, i);
      const uint32_t alpha = values[gate.a], beta = values[gate.b];
      const hx_share u = masked_product(products, done, alpha, beta);
      const hx_block rows = hx_block_if(alpha, hx_block_at(tables, 2 * done)) ^
                            hx_block_if(beta, hx_block_at(tables, 2 * done + 1) ^ walk.inputs[2 * i]);
      const hx_block label = walk.hashes[2 * i] ^ walk.hashes[2 * i + 1] ^ rows ^ u.mac;
      const uint32_t gamma = hx_low_bit(label) ^ hx_bit_at(colours, done);
      hx_store_block(labels + gate.out * HX_BLOCK_LEN, label);
      values[gate.out] = (uint8_t)gamma;
      hx_put_bit(masked, done, gamma);
      hx_store_share(errors + done * HX_SHARE_LEN, hx_share_sum(u, hx_share_if(gamma ^ (alpha & beta), one)));
    }
  }
  hx_wipe(&walk, sizeof walk);
  return HX_OK;
}

int hx_circuit_follow(uint8_t *errors, uint8_t *values, const uint8_t *products, const uint8_t *masked,
                      const uint32_t *gates, size_t count, size_t ands, size_t slots) {
  if (!hx_gates_fit(gates, count, ands, slots)) return HX_INVALID;
  const hx_share one = hx_share_of_one(0, (hx_block){0});
  for (size_t i = 0, done = 0; i < count; i++) {
    const hx_gate gate = hx_gate_at(gates, i);
    const uint32_t alpha = values[gate.a], beta = values[gate.b];
    if (gate.flags & HX_GATE_AND) {
      const uint32_t gamma = hx_bit_at(masked, done);
      const hx_share u = masked_product(products, done, alpha, beta);
      hx_store_share(errors + done++ * HX_SHARE_LEN, hx_share_sum(u, hx_share_if(gamma ^ (alpha & beta), one)));
      values[gate.out] = (uint8_t)gamma;
    } else {
      values[gate.out] = (uint8_t)(alpha ^ beta);
    }
  }
  return HX_OK;
}
