#include "2pc/half_gates.h"

/* Sets the output of a group's AND number i. Both parties do the same, each from the labels that it holds. */
HX_INLINE void set_output(uint8_t *labels, const hx_walk *walk, size_t i, hx_block t0, hx_block t1) {
  const hx_block x = walk->inputs[2 * i], y = walk->inputs[2 * i + 1];
  const hx_block rows = hx_block_if(hx_low_bit(x), t0) ^ hx_block_if(hx_low_bit(y), t1 ^ x);
  const size_t out = hx_gate_at(walk->gates, i).out;
  hx_store_block(labels + out * HX_BLOCK_LEN, walk->hashes[2 * i] ^ walk->hashes[2 * i + 1] ^ rows);
}

int hx_circuit_half_garble(uint8_t *tables, uint8_t *labels, const uint8_t *delta, const uint8_t *sid, uint64_t first,
                           const uint32_t *gates, size_t count, size_t ands, size_t slots) {
  if (!hx_gates_fit(gates, count, ands, slots)) return HX_INVALID;
  const hx_block offset = hx_load_block(delta);
  hx_block others[2 * HX_GROUP_ANDS] = {0};
  hx_walk walk;
  for (hx_start_walk(&walk, gates, count, sid, first); hx_next_group(&walk, labels, NULL);) {
    for (size_t i = 0; i < 2 * walk.len; i++) others[i] = walk.inputs[i] ^ offset;
    hx_hash_group(others, &walk, others);
    for (size_t i = 0; i < walk.len; i++, tables += HX_GARBLED_LEN) {
      const hx_block t0 = walk.hashes[2 * i] ^ others[2 * i] ^ hx_block_if(hx_low_bit(walk.inputs[2 * i + 1]), offset);
      const hx_block t1 = walk.hashes[2 * i + 1] ^ others[2 * i + 1] ^ walk.inputs[2 * i];
      hx_store_block(tables, t0);
      hx_store_block(tables + HX_BLOCK_LEN, t1);
      set_output(labels, &walk, i, t0, t1);
    }
  }
  hx_wipe(others, sizeof others);
  hx_wipe(&walk, sizeof walk);
  return HX_OK;
}

int hx_circuit_half_evaluate(uint8_t *labels, const uint8_t *tables, const uint8_t *sid, uint64_t first,
                             const uint32_t *gates, size_t count, size_t ands, size_t slots) {
  if (!hx_gates_fit(gates, count, ands, slots)) return HX_INVALID;
  hx_walk walk;
  for (hx_start_walk(&walk, gates, count, sid, first); hx_next_group(&walk, labels, NULL);) {
    for (size_t i = 0; i < walk.len; i++, tables += HX_GARBLED_LEN)
      set_output(labels, &walk, i, hx_block_at(tables, 0), hx_block_at(tables, 1));
  }
  hx_wipe(&walk, sizeof walk);
  return HX_OK;
}
