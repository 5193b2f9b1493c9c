// The protocol of Dinur, Goldfeder, Halevi, Ishai, Kelkar, Sharma and Zaverucha (Crypto 2021). The parties open the key
// and the input under masks R and r, and then w under a mask f, of which they also hold shares mod 3.
import { wipe } from '../../util/bytes.js';
import { fillRandom, randomBytes } from '../../util/random.js';
import { packedBytes } from '../params.js';
import { sections } from '../sections.js';
import type { Protocol } from './protocol.js';

/** XOR shares of R, of r and of s = T(R)r XOR f, and a packed share mod 3 of f. `size` is n bits for each item. */
function layout(dealt: Uint8Array, size: number) {
  const [R, r, s, g] = sections(dealt, 2 * size, size, size);
  return { R, r, s, g, masks: dealt.subarray(0, 3 * size), bits: dealt.subarray(0, 4 * size) };
}

export const twoRound: Protocol = {
  dealtBytes: ({ bytes, bits }) => 4 * bytes + packedBytes(bits),

  deal(suite, count, first, second) {
    const size = count * suite.bytes;
    const [one, two] = [layout(first, size), layout(second, size)];
    const [f, g] = [randomBytes(size), suite.randomTrits(count)];
    // Party 2's part holds the whole values until party 1's shares are taken out.
    fillRandom(two.masks);
    two.s.set(f);
    suite.addProduct(two.s, two.R, two.r);
    suite.xor(two.bits, fillRandom(one.bits));
    const [g1, g2] = [suite.pack(g), suite.pack(suite.complement(g, f))];
    one.g.set(g1);
    two.g.set(g2);
    wipe(f, g, g1, g2);
  },

  isWellFormed: (suite, count, dealt) => suite.isWellPacked(layout(dealt, count * suite.bytes).g),

  prepare(run, dealt) {
    const { suite, count, first } = run;
    const own = layout(dealt, count * suite.bytes);
    const [R, s, g] = [run.copy(own.R), run.copy(own.s), run.hold(suite.unpack(own.g))];
    const opening = run.open(own.masks);
    const [ownKeys, ownInputs] = sections(opening, R.length);
    // Opened values get their own array, since a channel in memory may deliver the very one that the peer still reads.
    const opened = new Uint8Array(opening.length).fill(0); // Filling maps its pages ahead of time.
    const [maskedKeys, maskedInputs] = sections(opened, R.length);

    return async (key, x) => {
      suite.xorKey(ownKeys, key);
      suite.xor(ownInputs, x);
      suite.sum(opened, opening, await run.greet());
      // Over both parties, T(k XOR R)x XOR T(R)(x XOR r) XOR s is T(k)x XOR f.
      suite.addProduct(s, maskedKeys, x);
      suite.addProduct(s, R, maskedInputs);
      return suite.convert(g, suite.sum(maskedInputs, s, await run.exchange(s)), first);
    };
  },
};
