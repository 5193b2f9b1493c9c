// Cuts a circuit into chunks, sorts each into layers, and lets wires that are not alive at once share a slot.
import { GATE_AND, GATE_ENDS_LAYER, GATE_WORDS } from '../kernels/generated/circuit.js';
import type { Netlist } from './bristol.js';
import { CHUNK } from './sizes.js';

export interface Chunk {
  /** Its gates as the netlist has them, which the parties compare. */
  source: Uint32Array;
  /** Its gates as the kernels take them: see src-c/2pc/walk.h. */
  gates: Uint32Array;
  count: number;
  ands: number;
}

/** Wire 0 and the input wires start in the slots with their own numbers. */
export interface Program extends Netlist {
  /** There is at least one. */
  chunks: Chunk[];
  slots: number;
  outputSlots: Uint32Array;
}

function cut({ gates }: Netlist): Chunk[] {
  const chunks: Chunk[] = [];
  let start = 0;
  do {
    let [end, ands] = [start, 0];
    const limit = Math.min(gates.length, start + 2 * CHUNK.gates);
    for (; end < limit && ands + (gates[end] & 1) <= CHUNK.ands; end += 2) ands += gates[end] & 1;
    const count = (end - start) / 2;
    chunks.push({ source: gates.subarray(start, end), gates: new Uint32Array(count * GATE_WORDS), count, ands });
    start = end;
  } while (start < gates.length);
  return chunks;
}

/**
 * Fills in a chunk's gates, still with wires in place of slots: each layer's ANDs, and then the XORs that they allow.
 * @param firstWire The wire that the chunk's first gate makes.
 */
function sortByLayer({ source, gates, count, ands }: Chunk, firstWire: number): void {
  /** Twice a gate's depth in ANDs, less 1 for an AND. */
  const ranks = new Uint32Array(count);
  const depthOf = (wire: number): number => (wire < firstWire ? 0 : (ranks[wire - firstWire] + 1) >> 1);
  const sizes = new Uint32Array(2 * ands + 1);
  for (let i = 0; i < count; i++) {
    ranks[i] = 2 * Math.max(depthOf(source[2 * i] >> 1), depthOf(source[2 * i + 1])) + (source[2 * i] & 1);
    sizes[ranks[i]]++;
  }
  const places = new Uint32Array(sizes.length);
  for (let rank = 1; rank < sizes.length; rank++) places[rank] = places[rank - 1] + sizes[rank - 1];
  for (let i = 0; i < count; i++) {
    const at = places[ranks[i]]++ * GATE_WORDS;
    const endsLayer = --sizes[ranks[i]] === 0 ? GATE_ENDS_LAYER : 0;
    gates[at] = 4 * (source[2 * i] >> 1) + (source[2 * i] & 1 ? GATE_AND + endsLayer : 0);
    gates[at + 1] = source[2 * i + 1];
    gates[at + 2] = firstWire + i;
  }
}

/** Replaces the wires of the chunks' gates by slots. A slot is free again once its wire has been read for the last time. */
function assignSlots({ gates: source, inputWires, outputWires }: Netlist, chunks: Chunk[]) {
  const readsLeft = new Uint32Array(1 + inputWires + source.length / 2);
  for (let at = 0; at < source.length; at += 2) {
    readsLeft[source[at] >> 1]++;
    readsLeft[source[at + 1]]++;
  }
  for (const wire of outputWires) readsLeft[wire]++;

  const slotOf = new Uint32Array(readsLeft.length);
  for (let wire = 0; wire <= inputWires; wire++) slotOf[wire] = wire;
  const free: number[] = [];
  let slots = 1 + inputWires;
  const read = (wire: number): number => {
    if (--readsLeft[wire] === 0) free.push(slotOf[wire]);
    return slotOf[wire];
  };
  for (const { gates } of chunks) {
    for (let at = 0; at < gates.length; at += GATE_WORDS) {
      const wire = gates[at + 2];
      gates[at] = 4 * read(gates[at] >> 2) + (gates[at] & 3);
      gates[at + 1] = 4 * read(gates[at + 1]);
      slotOf[wire] = free.pop() ?? slots++;
      gates[at + 2] = 4 * slotOf[wire];
      if (readsLeft[wire] === 0) free.push(slotOf[wire]);
    }
  }
  return { slots, outputSlots: outputWires.map((wire) => slotOf[wire]) };
}

export function schedule(netlist: Netlist): Program {
  const chunks = cut(netlist);
  let firstWire = 1 + netlist.inputWires;
  for (const chunk of chunks) {
    sortByLayer(chunk, firstWire);
    firstWire += chunk.count;
  }
  return { ...netlist, chunks, ...assignSlots(netlist, chunks) };
}
