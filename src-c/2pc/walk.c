#include "2pc/walk.h"

int hx_gates_fit(const uint32_t *gates, size_t count, size_t ands, size_t slots) {
  /* One flat pass, which compilers turn into vectors. A flag in the wrong word only leaves room unused. */
  uint32_t highest = 0, found = 0;
  for (size_t i = 0; i < count * HX_GATE_WORDS; i++) {
    highest = gates[i] > highest ? gates[i] : highest;
    found += gates[i] & HX_GATE_AND;
  }
  return highest >> 2 < slots && found == ands;
}

void hx_start_walk(hx_walk *walk, const uint32_t *gates, size_t count, const uint8_t *sid, uint64_t first) {
  *walk = (hx_walk){.gates = gates, .end = gates + count * HX_GATE_WORDS, .number = first};
  hx_circuit_start_hasher(&walk->hasher, sid, "gate", 4);
}

void hx_hash_group(hx_block *out, hx_walk *walk, const hx_block *in) {
  const size_t count = 2 * walk->len, padding = -count % HX_AES_GROUP;
  const uint64_t tweak = 2 * walk->number;
  /* Blocks past the group's cost less than a short last pass does, unless they would need the next key. */
  const int pads = tweak % HX_TWEAKS_PER_KEY + count + padding <= HX_TWEAKS_PER_KEY;
  hx_circuit_hash(out, &walk->hasher, tweak, in, pads ? count + padding : count);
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
  hx_hash_group(walk->hashes, walk, walk->inputs);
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
