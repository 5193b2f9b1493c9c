#include "2pc/walk.h"

int hx_gates_fit(const uint32_t *gates, size_t count, size_t ands, size_t slots) {
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    const hx_gate gate = hx_gate_at(gates, i);
    if (gate.a >= slots || gate.b >= slots || gate.out >= slots) return 0;
    found += gate.flags & HX_GATE_AND;
  }
  return found == ands;
}

void hx_start_walk(hx_walk *walk, const uint32_t *gates, size_t count, const uint8_t *sid, uint64_t first) {
  hx_circuit_start_hasher(&walk->hasher, sid, "gate", 4);
  walk->gates = gates;
  walk->end = gates + count * HX_GATE_WORDS;
  walk->len = 0;
  walk->number = first;
}

int hx_next_group(hx_walk *walk, uint8_t *labels, uint8_t *values) {
  const uint32_t *next = walk->gates + walk->len * HX_GATE_WORDS, *end = walk->end;
  for (; next < end && !(*next & HX_GATE_AND); next += HX_GATE_WORDS) {
    const hx_gate gate = hx_gate_at(next, 0);
    hx_store_block(labels + gate.out * HX_BLOCK_LEN, hx_block_at(labels, gate.a) ^ hx_block_at(labels, gate.b));
    if (values) values[gate.out] = values[gate.a] ^ values[gate.b];
  }
  walk->gates = next;
  walk->number += walk->len;

  const size_t most = HX_GROUP_ANDS - walk->number % HX_GROUP_ANDS;
  size_t len = 0;
  for (; len < most && next < end && *next & HX_GATE_AND; next += HX_GATE_WORDS) {
    const hx_gate gate = hx_gate_at(next, 0);
    walk->inputs[2 * len] = hx_block_at(labels, gate.a);
    walk->inputs[2 * len + 1] = hx_block_at(labels, gate.b);
    len++;
    if (gate.flags & HX_GATE_ENDS_LAYER) break;
  }
  walk->len = len;
  hx_circuit_hash(walk->hashes, &walk->hasher, 2 * walk->number, walk->inputs, 2 * len);
  return len > 0;
}

void hx_circuit_input_labels(uint8_t *labels, const uint8_t *seed, const uint8_t *values, const uint8_t *offset,
                             size_t count) {
  hx_aes_key key;
  hx_aes_expand(&key, seed, HX_BLOCK_LEN);
  hx_block number = {0};
  for (size_t w = 0; w < count; w++, number += (hx_block){1, 0}) hx_store_block(labels + w * HX_BLOCK_LEN, number);
  hx_aes_encrypt(labels + HX_BLOCK_LEN, &key, labels + HX_BLOCK_LEN, count - 1);
  for (size_t w = 0; w < count; w++)
    hx_store_block(labels + w * HX_BLOCK_LEN, hx_block_at(labels, w) ^ hx_block_if(values[w], hx_load_block(offset)));
  hx_wipe(&key, sizeof key);
}
