// Both parties to a silent session, written from docs/spec/silent.md on top of algebra.js. It starts where SoftSpoken ends,
// and says what each party must then send and output.
import { createHash } from 'node:crypto';
import { tmmo } from '../../support/aes-model.js';
import { range } from '../../support/range.js';
import * as algebra from './algebra.js';

const { fromBlocks, sum, toBlocks, toBytes, toNumber } = algebra;
const KINDS = { random: 0, correlated: 1 };

const packBits = (bits) =>
  Uint8Array.from({ length: Math.ceil(bits.length / 8) }, (_, i) =>
    bits.slice(8 * i, 8 * i + 8).reduce((byte, bit, place) => byte | (Number(bit) << place), 0),
  );

export function xof(outputLength, label, ...fields) {
  const hash = createHash('shake256', { outputLength });
  for (const field of [`ot1/${label}`, ...fields]) {
    const bytes = typeof field === 'number' ? toBytes(BigInt(field), 8) : Buffer.from(field);
    hash.update(toBytes(BigInt(bytes.length), 4)).update(bytes);
  }
  return new Uint8Array(hash.digest());
}

export const spentBy = ({ secretBits, trees, depth }) => 2 ** secretBits + trees * depth + 128;

/** What a round's parties derive from eid, and how they divide the OTs that it spends. */
export function layOut(eid, number, { secretBits, trees, depth }) {
  const [keys, codeSeed] = [xof(16 * trees, 'silent-trees', eid, number), xof(32, 'silent-code', eid, number)];
  return {
    keyOf: (tree) => keys.subarray(16 * tree, 16 * tree + 16),
    cotsOf: (spent, tree) => spent.slice(2 ** secretBits + tree * depth, 2 ** secretBits + (tree + 1) * depth),
    encode: (spent, leaf, j) => leaf ^ sum(algebra.row(codeSeed, j, secretBits).map((i) => spent[i])),
  };
}

export class Model {
  /** The bodies of the messages after SoftSpoken's, but for the first call's header. */
  sent = { sender: [], receiver: [] };
  #rounds = 0;
  #index = 0;
  /** The outputs that calls may still take, and those that the next round spends. */
  #free = { q: [], t: [] };
  #kept;

  /** `random(length)` gives what the parties draw: each round's roots, and then its seed. */
  constructor({ eid, delta, q, choices, setOf, malicious, random }) {
    Object.assign(this, { eid, delta: toNumber(delta), setOf, malicious, random });
    const cleared = toBlocks(q).map((block) => block & ~1n);
    const chose = (i) => BigInt((choices[i >> 3] >> (i & 7)) & 1);
    this.#kept = { q: cleared, t: cleared.map((block, i) => block ^ (chose(i) * this.delta)) };
  }

  /** A call of one batch. `wanted` is the receiver's choices, a bit in each item. */
  call(kind, count, wanted) {
    const header = [Uint8Array.of(KINDS[kind] | (wanted ? 0x80 : 0)), toBytes(BigInt(count), 8), new Uint8Array(4)];
    if (this.#index > 0) this.sent.receiver.push(Buffer.concat(header));
    while (this.#free.q.length < count) this.#round();
    const t = this.#free.t.splice(0, count);
    const choices = wanted?.map(BigInt) ?? t.map((block) => block & 1n);
    const flips = t.map((block, i) => (block & 1n) ^ choices[i]);
    if (wanted) this.sent.receiver.push(packBits(flips));
    const q = this.#free.q.splice(0, count).map((block, i) => block ^ (flips[i] * this.delta));

    const first = this.#index;
    this.#index += count;
    if (kind === 'correlated') return { sender: fromBlocks(q), receiver: fromBlocks(t) };
    const hashed = (blocks) => fromBlocks(blocks.map((block, i) => this.#hash(block, first + i)));
    return {
      sender: { m0: hashed(q), m1: hashed(q.map((block) => block ^ this.delta)) },
      receiver: { choices: packBits(choices), messages: hashed(t) },
    };
  }

  #hash(block, index) {
    return toNumber(tmmo(xof(16, 'pi', this.eid, Math.floor(index / 1024), new Uint8Array(16)), toBytes(block), index));
  }

  #round() {
    const number = this.#rounds++;
    const set = this.setOf(number);
    const { keyOf, cotsOf, encode } = layOut(this.eid, number, set);
    const { q, t } = this.#kept;
    const roots = toBlocks(this.random(16 * set.trees));
    const ofSender = roots.map((root, i) => algebra.senderTree(keyOf(i), root, this.delta, cotsOf(q, i)));
    const ofReceiver = ofSender.map(({ corrections }, i) => algebra.receiverTree(keyOf(i), corrections, cotsOf(t, i)));
    const [v, w] = [ofSender, ofReceiver].map((trees) => trees.flatMap(({ leaves }) => leaves));
    this.sent.sender.push(fromBlocks(ofSender.flatMap(({ corrections }) => corrections)));

    if (this.malicious) {
      const seed = this.random(32);
      const atHoles = ofReceiver.map(({ hole }, i) => algebra.coefficient(seed, i * 2 ** set.depth + hole));
      const x = sum(atHoles) ^ sum(range(128).map((i) => (t.at(i - 128) & 1n) << BigInt(i)));
      const check = algebra.weigh(v, seed) ^ algebra.pack(q.slice(-128)) ^ algebra.multiply(x, this.delta);
      this.sent.receiver.push(Buffer.concat([seed, toBytes(x)]));
      this.sent.sender.push(xof(32, 'silent-check', this.eid, number, toBytes(check)));
    } else this.sent.receiver.push(new Uint8Array());

    const made = { q: v.map((leaf, j) => encode(q, leaf, j)), t: w.map((leaf, j) => encode(t, leaf, j)) };
    const kept = spentBy(this.setOf(number + 1));
    this.#kept = { q: made.q.splice(-kept), t: made.t.splice(-kept) };
    this.#free.q.push(...made.q);
    this.#free.t.push(...made.t);
  }
}
