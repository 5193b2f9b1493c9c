/* Walking a chunk's gates over the wires' labels, with the ANDs of a layer hashed together.
 *
 * A chunk is `count` gates, of which `ands` are ANDs. They read and write `slots` wires. Every kernel that takes one
 * returns HX_INVALID if the gates disagree with those numbers. */
#ifndef HX_2PC_WALK_H
#define HX_2PC_WALK_H
#include "2pc/hash.h"

/* A gate is three words: the slots of its two inputs and its output, each times 4. The first also has its flags. */
#define HX_GATE_WORDS 3
#define HX_GATE_AND 1
#define HX_GATE_ENDS_LAYER 2

/* An AND's two rows, T0 and T1. */
#define HX_GARBLED_LEN 32

typedef struct {
  size_t a, b, out;
  uint32_t flags;
} hx_gate;

HX_INLINE hx_gate hx_gate_at(const uint32_t *gates, size_t i) {
  gates += i * HX_GATE_WORDS;
  return (hx_gate){gates[0] >> 2, gates[1] >> 2, gates[2] >> 2, gates[0] & 3};
}

HX_INLINE hx_block hx_block_at(const uint8_t *blocks, size_t i) { return hx_load_block(blocks + i * HX_BLOCK_LEN); }

int hx_gates_fit(const uint32_t *gates, size_t count, size_t ands, size_t slots);

/* A group is some ANDs of one layer. It never passes a multiple of this in the session's numbering. */
enum { HX_GROUP_ANDS = 32 };

/* Wipe it after use. */
typedef struct {
  hx_circuit_hasher hasher;
  /* The group's input labels, two for each AND, and their hashes. */
  hx_block inputs[2 * HX_GROUP_ANDS], hashes[2 * HX_GROUP_ANDS];
  /* The group's gates, and the end of the chunk's. */
  const uint32_t *gates, *end;
  size_t len;
  /* The number of the group's first AND in the session. */
  uint64_t number;
} hx_walk;

void hx_start_walk(hx_walk *walk, const uint32_t *gates, size_t count, const uint8_t *sid, uint64_t first);

/* Hashes two labels for each of the group's ANDs, under their tweaks. Both arrays have room for a full group, and may
 * be the same. */
void hx_hash_group(hx_block *out, hx_walk *walk, const hx_block *in);

/* Runs the XORs before the next group on the labels, and on `values` unless that is null. Then it gathers and hashes
 * the group, and the caller sets its outputs in order. Returns 0 at the end of the chunk. */
int hx_next_group(hx_walk *walk, uint8_t *labels, uint8_t *values);

/* The labels of wire 0 and the input wires: nothing, or AES of the wire's number, plus its value times the offset. A
 * value is bit 0 of a byte. */
HX_KERNEL void hx_circuit_input_labels(HX_OUT(count *HX_BLOCK_LEN) labels, HX_SECRET HX_IN(HX_BLOCK_LEN) seed,
                                       HX_SECRET HX_IN(count) values, HX_SECRET HX_IN(HX_BLOCK_LEN) offset,
                                       HX_RANGE(1, HX_MAX_SHARES) count);

#endif
