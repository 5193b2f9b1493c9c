// The protocol of Boneh, Ishai, Passelègue, Sahai and Wu (TCC 2018). Two rounds of AX+B, run in both directions, give
// XOR shares of w = T(k)x. Two more turn them into shares mod 3, by an oblivious transfer for each bit.
import { wipe } from '../../bytes.js';
import { fillRandom, randomBytes } from '../../random.js';
import { sections } from '../sections.js';
import { exchange, type Protocol, type Run } from './protocol.js';

/**
 * R and p mask a party's key, and r and q its input, where q = T(R)r XOR p for the R and p of the other party. Then
 * party 1 has both pads of each transfer, and party 2 a choice c and its pad. `size` is n bits for each item.
 */
function layout(dealt: Uint8Array, size: number) {
  const [R, p, r, q, pads] = sections(dealt, 2 * size, size, size, size);
  const [c, chosenPad] = sections(pads, size);
  return { R, p, r, q, pads, c, chosenPad, keyMasks: dealt.subarray(0, 3 * size) };
}

/** AX+B on each party's key share and the other's input share. Returns this party's XOR share of w. */
async function multiply({ suite, peer, key, x, dealt, greet, secret }: Run): Promise<Uint8Array> {
  const { R, p, r, q, keyMasks } = layout(dealt, x.length);
  const maskedInputs = await greet(suite.xor(r, x));

  const b = secret(randomBytes(x.length));
  suite.addProduct(suite.xor(p, b), R, maskedInputs);
  suite.xorKey(R, key);
  const [maskedKeys, h] = sections(secret(await exchange(peer, keyMasks)), R.length);

  // One product serves for the other party's masked key and for this party's own.
  suite.addProduct(q, suite.xorKey(maskedKeys, key), x);
  return suite.xor(suite.xor(q, h), b);
}

/** Party 1 keeps random trits, and offers what completes them for either value of party 2's bit. */
async function offer({ suite, peer, dealt, secret }: Run, w: Uint8Array): Promise<Uint8Array> {
  const count = w.length / suite.bytes;
  const { pads } = layout(dealt, w.length);
  const z = secret(suite.randomTrits(count));
  suite.kernels.dmOffer(pads, w, z, await peer.receive(w.length), suite.blocks, count);
  await peer.send(new Uint8Array(pads));
  return z;
}

/** Party 2 does not check what it unmasks: refusing an invalid trit would tell party 1 which offer it took. */
async function choose({ suite, peer, dealt }: Run, w: Uint8Array): Promise<Uint8Array> {
  const { c, chosenPad } = layout(dealt, w.length);
  await peer.send(new Uint8Array(suite.xor(c, w)));
  return suite.addChoice(chosenPad, await peer.receive(4 * w.length), w);
}

export const fourRound: Protocol = {
  dealtBytes: ({ bytes }, first) => (first ? 9 : 8) * bytes,

  deal(suite, count, first, second) {
    const [one, two] = [first, second].map((dealt) => layout(fillRandom(dealt), count * suite.bytes));
    for (const [keyHolder, inputHolder] of [
      [one, two],
      [two, one],
    ]) {
      inputHolder.q.set(keyHolder.p);
      suite.addProduct(inputHolder.q, keyHolder.R, inputHolder.r);
    }
    wipe(two.chosenPad);
    suite.addChoice(two.chosenPad, one.pads, two.c);
  },

  isWellFormed: () => true,

  async evaluate(run) {
    const w = await multiply(run);
    return run.matrix.timesTrits(await (run.first ? offer : choose)(run, w));
  },
};
