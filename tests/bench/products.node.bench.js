// Shares of products, beside what a user had to write without `multiply`. Both parties are in this process.
import { channelPair, OtReceiver, OtSender } from 'helix-ot/ot';
import { NATIVE, race, speedup } from './measure.js';

const COUNT = 2 ** 13;
const bytesOf = (words) => new Uint8Array(words.buffer);

/** Gilboa's method on chosen messages, with the arithmetic in JavaScript. */
async function byHand(sender, receiver, a, b) {
  const Words = a.constructor;
  const bits = 8 * Words.BYTES_PER_ELEMENT;
  const shifts = Array.from({ length: bits }, (_, i) => (bits === 64 ? BigInt(i) : i));
  const [m0, m1] = [new Words(COUNT * bits), new Words(COUNT * bits)];
  for (let at = 0; at < m0.length; at += 8192) crypto.getRandomValues(m0.subarray(at, at + 8192));
  for (let i = 0; i < m0.length; i++) m1[i] = m0[i] + (a[Math.floor(i / bits)] << shifts[i % bits]);
  const [, received] = await Promise.all([
    sender.send(bytesOf(m0), bytesOf(m1), bits / 8),
    receiver.receive(bytesOf(b), COUNT * bits, bits / 8),
  ]);
  const [chosen, ours, theirs] = [new Words(received.buffer), new Words(COUNT), new Words(COUNT)];
  for (let i = 0; i < m0.length; i++) {
    ours[Math.floor(i / bits)] -= m0[i];
    theirs[Math.floor(i / bits)] += chosen[i];
  }
  return [ours, theirs];
}

async function compare(backend) {
  const [near, far] = channelPair();
  const [sender, receiver] = await Promise.all([OtSender.setup(near, { backend }), OtReceiver.setup(far, { backend })]);
  const rows = [];
  for (const Words of [Uint32Array, BigUint64Array]) {
    const [a, b] = [0, 1].map(() => crypto.getRandomValues(new Words(COUNT)));
    const contestants = {
      ours: () => Promise.all([sender.multiply(a), receiver.multiply(b)]),
      baseline: () => byHand(sender, receiver, a, b),
    };
    const { ours, baseline } = await race(contestants, { rounds: 5, sampleMs: 100 });
    rows.push(
      speedup({
        name: `Shares of a ${8 * Words.BYTES_PER_ELEMENT}-bit product, both parties, ${backend}`,
        unit: 'ns',
        ours: (ours * 1e6) / COUNT,
        baseline: (baseline * 1e6) / COUNT,
        against: 'Gilboa in JavaScript on send',
      }),
    );
  }
  return rows;
}

export const native = () => compare(NATIVE);

export const inWebAssembly = () => compare('wasm-simd');

/** A product takes 32 OTs, so this shows what `multiply` adds to them. */
export async function besideRandomOts() {
  const [near, far] = channelPair();
  const [sender, receiver] = await Promise.all([
    OtSender.setup(near, { backend: NATIVE }),
    OtReceiver.setup(far, { backend: 'wasm-simd' }),
  ]);
  const [a, b] = [0, 1].map(() => crypto.getRandomValues(new Uint32Array(COUNT)));
  const contestants = {
    ours: () => Promise.all([sender.multiply(a), receiver.multiply(b)]),
    baseline: () => Promise.all([sender.random(32 * COUNT), receiver.random(32 * COUNT)]),
  };
  const { ours, baseline } = await race(contestants, { rounds: 8, sampleMs: 100 });
  return [
    speedup({
      name: 'Shares of a 32-bit product, both parties, WebAssembly receiver',
      unit: 'ns',
      ours: (ours * 1e6) / COUNT,
      baseline: (baseline * 1e6) / COUNT,
      against: 'its 32 random OTs',
      atLeast: 0.5,
    }),
  ];
}
