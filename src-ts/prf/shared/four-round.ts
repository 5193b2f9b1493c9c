// The protocol of Boneh, Ishai, Passelègue, Sahai and Wu (TCC 2018). Two rounds of AX+B, run in both directions, give
// XOR shares of w = T(k)x. Two more turn them into shares mod 3, by an oblivious transfer for each bit.
import { wipe } from '../../util/bytes.js';
import { fillRandom, randomBytes } from '../../util/random.js';
import { sections } from '../sections.js';
import type { Online, Protocol } from './protocol.js';
import type { Run } from './run.js';

/**
 * R and p mask a party's key, and r and q its input, where q = T(R)r XOR p for the R and p of the other party. Then
 * party 1 has both pads of each transfer, and party 2 a choice c and its pad. `size` is n bits for each item.
 */
function layout(dealt: Uint8Array, size: number) {
  const [R, p, r, q, pads] = sections(dealt, 2 * size, size, size, size);
  const [c, chosenPad] = sections(pads, size);
  return { R, p, r, q, pads, c, chosenPad, keyMasks: dealt.subarray(0, 3 * size) };
}

type Dealt = ReturnType<typeof layout>;

/** From a party's XOR shares of w to its shares mod 3. */
type Conversion = (w: Uint8Array) => Promise<Uint8Array>;

/** AX+B on each party's key share and the other's input share. It gives this party's XOR share of w. */
function prepareProduct(run: Run, dealt: Dealt): Online {
  const { suite } = run;
  const [opening, R, w, reply] = [run.open(dealt.r), run.copy(dealt.R), run.copy(dealt.q), run.copy(dealt.keyMasks)];
  const [ownKeys, ownH] = sections(reply, R.length);
  const b = randomBytes(w.length);
  suite.xor(ownH, b);
  suite.xor(w, b);
  wipe(b);

  return async (key, x) => {
    suite.xorKey(ownKeys, key);
    suite.xor(opening, x);
    suite.addProduct(ownH, R, await run.greet());
    const [maskedKeys, h] = sections(run.hold(await run.exchange(reply)), R.length);
    // One product serves for the other party's masked key and for this party's own.
    return suite.addProduct(suite.xor(w, h), suite.xorKey(maskedKeys, key), x);
  };
}

/** Party 1 takes random trits as its share, and offers the matching share for either value of party 2's bit. */
function prepareOffer(run: Run, dealt: Dealt): Conversion {
  const { suite, count } = run;
  const [pads, z] = [run.copy(dealt.pads), run.hold(suite.randomTrits(count))];
  return async (w) => {
    suite.kernels.dmOffer(pads, w, z, await run.receive(w.length), suite.blocks, count);
    await run.send(pads);
    return z;
  };
}

/** Party 2 does not check what it unmasks: refusing an invalid trit would tell party 1 which offer it took. */
function prepareChoice(run: Run, dealt: Dealt): Conversion {
  const [c, z] = [run.copy(dealt.c), run.copy(dealt.chosenPad)];
  return async (w) => {
    await run.send(run.suite.xor(c, w));
    return run.suite.addChoice(z, await run.receive(4 * w.length), w);
  };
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

  prepare(run, dealt) {
    const own = layout(dealt, run.count * run.suite.bytes);
    const multiply = prepareProduct(run, own);
    const convert = (run.first ? prepareOffer : prepareChoice)(run, own);
    return async (key, x) => convert(await multiply(key, x));
  },
};
