// What a run is asked to do, wire by wire, and the steps that both kinds of garbling share.
import { BLOCK, DIGEST, items } from '../ot/party.js';
import { bytesOf, concat } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';
import { xof } from '../util/xof.js';
import { bytesFor } from './link.js';
import type { Program } from './schedule.js';
import type { Session } from './session.js';

export interface Job {
  program: Program;
  /** For each input wire, the party that supplies it. */
  owners: Uint8Array;
  /** For each input wire, this party's bit, or 0 if it is the peer's. */
  inputs: Uint8Array;
  /** For each output wire, a number in which bit p is set if party p reads it. */
  readers: Uint8Array;
}

export const emptyJob = (program: Program): Job => ({
  program,
  owners: new Uint8Array(program.inputWires),
  inputs: new Uint8Array(program.inputWires),
  readers: new Uint8Array(program.outputWires.length),
});

/** The input wires that a party supplies, counted from 0. */
export const inputsOf = ({ owners }: Job, party: number): number[] =>
  [...owners.keys()].filter((i) => owners[i] === party);

/** The output wires that a party reads, counted from 0. */
export const outputsOf = ({ readers }: Job, party: number): number[] =>
  [...readers.keys()].filter((i) => (readers[i] >> party) & 1);

export const bitAt = (bits: Uint8Array, i: number): number => (bits[i >> 3] >> (i & 7)) & 1;

/** Packs bit 0 of the number that each wire gives. */
export function packBits(wires: number[], bitOf: (wire: number) => number): Uint8Array {
  const bits = new Uint8Array(bytesFor(wires.length));
  for (const [i, wire] of wires.entries()) bits[i >> 3] |= (bitOf(wire) & 1) << (i & 7);
  return bits;
}

const digests = new WeakMap<Program, Uint8Array>();

export async function digestOf(session: Session, program: Program): Promise<Uint8Array> {
  let digest = digests.get(program);
  if (digest) return digest;
  const parts: Uint8Array[] = [];
  for (const { source } of program.chunks) {
    await session.pause();
    parts.push(xof(session.kernels, DIGEST, 'ot1/2pc-gates', bytesOf(source)));
  }
  const { inputWires, outputWires } = program;
  digest = xof(session.kernels, DIGEST, 'ot1/2pc-circuit', inputWires, concat(parts), bytesOf(outputWires));
  digests.set(program, digest);
  return digest;
}

export const agreeOnRun = (session: Session, circuit: Uint8Array, { owners, readers }: Job): Promise<void> =>
  session.agree('run', {
    'the two sides run different circuits': [circuit],
    'an input is supplied by both parties, or by neither': [owners],
    'the two sides differ in who gets each output': [readers],
  });

/**
 * Returns the slots' labels, with those of wire 0 and the inputs set. G sends a seed, from which E finds its own.
 * @param values G's value for each of those wires. E's are not used.
 */
export async function labelInputs(session: Session, program: Program, values: Uint8Array): Promise<Uint8Array> {
  const { kernels, link, party, delta } = session;
  const seed = party === 0 ? randomBytes(BLOCK) : await link.receive('wires', 0, BLOCK);
  if (party === 0) link.send('wires', seed);
  const [labels, count] = [session.secret(program.slots * BLOCK), 1 + program.inputWires];
  const offset = party === 0 ? delta : new Uint8Array(BLOCK);
  kernels.circuitInputLabels(items(labels, { first: 0, count }), seed, values.subarray(0, count), offset, count);
  return labels;
}
