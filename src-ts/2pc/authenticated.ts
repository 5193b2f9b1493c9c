// A run that resists a malicious party: authenticated garbling, chunk by chunk.
import { GARBLED_LEN, PRODUCT_LEN, SHARE_LEN } from '../kernels/generated/circuit.js';
import { BLOCK, DIGEST, items } from '../ot/party.js';
import { concat } from '../util/bytes.js';
import { agreeOnRun, bitAt, digestOf, inputsOf, type Job, labelInputs, outputsOf, packBits } from './job.js';
import { bytesFor } from './link.js';
import type { Pools } from './pools.js';
import type { Chunk } from './schedule.js';
import { checkDone, type Session } from './session.js';
import { type Opening, open, prove, receiveOpening, sendOpening, verify } from './shares.js';

/** What each slot holds: a share of its wire's mask, the wire's masked value, and its label. */
interface Wires {
  masks: Uint8Array;
  values: Uint8Array;
  /** These come a trip later than the others, and the first chunk does not wait for that to start. */
  labels: Promise<Uint8Array>;
}

/** A chunk that waits for its check. */
interface Garbled {
  chunk: Chunk;
  number: number;
  /** The number of its first AND. */
  first: number;
  products: Uint8Array;
  colours: Uint8Array;
  tables: Uint8Array;
}

/** Gives each input wire a mask that only its owner knows, and exchanges the masked inputs. */
function enterInputs(session: Session, pools: Pools, job: Job): Wires {
  const { link, party } = session;
  const { slots, inputWires } = job.program;
  const [masks, values] = [session.secret(slots * SHARE_LEN), session.secret(slots).fill(1, 0, 1)];
  const fresh = pools.masks.take(inputWires);
  masks.set(fresh, SHARE_LEN);
  session.release(fresh);
  for (const [i, owner] of job.owners.entries()) {
    // The owner clears its key, and the other party its MAC, which holds its bit.
    const half = (i + 1) * SHARE_LEN + (owner === party ? BLOCK : 0);
    masks.fill(0, half, half + BLOCK);
    values[i + 1] = job.inputs[i] ^ (masks[(i + 1) * SHARE_LEN] & 1);
  }
  session.pin(masks);

  async function exchange(): Promise<Uint8Array> {
    const theirs = inputsOf(job, 1 - party);
    const ours = packBits(inputsOf(job, party), (i) => values[i + 1]);
    const bits = await link.swap('wires', ours, theirs.length);
    for (const [at, i] of theirs.entries()) values[i + 1] = bitAt(bits, at);
    const labels = await labelInputs(session, job.program, values);
    session.pin(labels);
    session.pin(values);
    return labels;
  }
  return { masks, values, labels: link.watch(exchange()) };
}

/** Spends a triple on each AND, to multiply the masks of its inputs. */
async function multiplyMasks(session: Session, pools: Pools, { masks }: Wires, chunk: Chunk, number: number) {
  const { kernels, delta, party } = session;
  const { gates, count, ands } = chunk;
  const [triples, sums] = [pools.triples.take(ands), session.scratch(2 * ands * SHARE_LEN)];
  checkDone(kernels.circuitMaskWires(sums, masks, triples, gates, count, ands, masks.length / SHARE_LEN));
  const opened = await open(session, 'gates', { step: 'beaver', number, shares: sums });
  const products = session.scratch(ands * PRODUCT_LEN);
  kernels.circuitMultiply(products, triples, sums, opened, delta, party, ands);
  session.release(triples, sums);
  return products;
}

/** The part of a chunk that may run ahead of earlier checks: it shows nothing that depends on E's masked values. */
async function garble(session: Session, pools: Pools, wires: Wires, chunk: Chunk): Promise<Garbled> {
  const { kernels, link, delta, sid, party } = session;
  const { gates, count, ands } = chunk;
  const [number, first] = [session.number('chunk'), session.number('and', ands)];
  await session.pause();
  const products = await multiplyMasks(session, pools, wires, chunk, number);
  const labels = await wires.labels;

  const [colourBytes, tableBytes] = [bytesFor(ands), ands * GARBLED_LEN];
  const message =
    party === 0 ? new Uint8Array(colourBytes + tableBytes) : await link.receive('gates', ands, tableBytes);
  const [colours, tables] = [message.subarray(0, colourBytes), message.subarray(colourBytes)];
  if (party === 0) {
    await session.pause();
    const walk = [delta, sid, first, gates, count, ands, wires.values.length] as const;
    checkDone(kernels.circuitGarble(tables, colours, labels, products, ...walk));
    link.send('gates', message);
  }
  return { chunk, number, first, products, colours, tables };
}

/** E evaluates, and shows first that its masked values are right. The errors are zero, so both have the same bits. */
async function checkAsEvaluator(session: Session, wires: Wires, garbled: Garbled): Promise<void> {
  const { kernels, link, delta, sid } = session;
  const { chunk, number, first, products, colours, tables } = garbled;
  const [{ values }, labels] = [wires, await wires.labels];
  await session.pause();
  const [masked, errors] = [new Uint8Array(bytesFor(chunk.ands)), session.scratch(chunk.ands * SHARE_LEN)];
  const walk = [delta, sid, first, chunk.gates, chunk.count, chunk.ands, values.length] as const;
  checkDone(kernels.circuitEvaluate(masked, errors, labels, values, products, tables, colours, ...walk));
  const check: Opening = { step: 'check', number, shares: errors };
  const { bits, tag } = prove(session, check);
  link.send('wires', concat([masked, tag]));
  verify(session, check, bits, await link.receive('wires', 0, DIGEST));
  session.release(products, errors, bits, tag);
}

async function checkAsGarbler(session: Session, { values }: Wires, { chunk, number, products }: Garbled) {
  const { kernels, link } = session;
  const message = await link.receive('wires', chunk.ands, DIGEST);
  const [masked, errors] = [message.subarray(0, -DIGEST), session.scratch(chunk.ands * SHARE_LEN)];
  checkDone(
    kernels.circuitFollow(errors, values, products, masked, chunk.gates, chunk.count, chunk.ands, values.length),
  );
  const check: Opening = { step: 'check', number, shares: errors };
  const { bits, tag } = prove(session, check);
  // If G's tag went first, E could lie about a masked value and read a hidden wire from that tag.
  verify(session, check, bits, message.subarray(-DIGEST));
  link.send('wires', tag.slice());
  session.release(products, errors, bits, tag);
}

/** Opens the masks of each party's outputs to it alone. E opens G's only once its own have arrived intact. */
async function openOutputs(session: Session, job: Job, { masks, values }: Wires): Promise<Uint8Array> {
  const { outputSlots } = job.program;
  const [outputs, number] = [new Uint8Array(outputSlots.length), session.number('chunk', 0)];
  session.unpin(masks);
  session.unpin(values);
  for (const reader of [1, 0]) {
    const read = outputsOf(job, reader);
    if (read.length === 0) continue;
    const shares = session.secret(read.length * SHARE_LEN);
    for (const [at, i] of read.entries()) {
      shares.set(items(masks, { first: outputSlots[i], count: 1 }, SHARE_LEN), at * SHARE_LEN);
    }
    if (reader === session.party) {
      const opened = await receiveOpening(session, 'wires', { step: 'output', number, shares });
      for (const [at, i] of read.entries()) outputs[i] = bitAt(opened, at) ^ values[outputSlots[i]];
    } else sendOpening(session, 'wires', { step: 'output', number, shares });
    session.release(shares);
  }
  return outputs;
}

/** Returns a bit for each output wire, which is 0 where this party does not read it. */
export async function runAuthenticated(session: Session, pools: Pools, job: Job): Promise<Uint8Array> {
  const { chunks, inputWires } = job.program;
  agreeOnRun(session, await digestOf(session, job.program), job);
  const needs = chunks.map(({ ands }, i) => ({ triples: ands, masks: i === 0 ? inputWires : 0 }));
  const batches = pools.fill(pools.shortfalls(needs));
  await batches.next();
  const wires = enterInputs(session, pools, job);

  // The next chunk is garbled while this one is checked. The checks themselves never overlap, and stay in order.
  const check = session.party === 0 ? checkAsGarbler : checkAsEvaluator;
  let garbled = await garble(session, pools, wires, chunks[0]);
  for (const chunk of chunks.slice(1)) {
    const next = session.link.watch(batches.next().then(() => garble(session, pools, wires, chunk)));
    await check(session, wires, garbled);
    garbled = await next;
  }
  await check(session, wires, garbled);

  const outputs = await openOutputs(session, job, wires);
  session.release(wires.masks, wires.values, await wires.labels);
  return outputs;
}
