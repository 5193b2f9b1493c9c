// Ferret on its real parameters, which this file states again from docs/spec/silent.md.
import { createHash } from 'node:crypto';
import { OT_CHUNK } from 'helix-ot/ot';
import { describe, expect, test, vi } from 'vitest';
import { loadExtensionKernels } from '../../../src-ts/kernels/generated/extension.js';
import { hasAesInstructions } from '../../../src-ts/kernels/kernels.js';
import { loadBaseOt } from '../../../src-ts/ot/base/load.js';
import { BACKENDS } from '../../support/backends.js';
import { misaligned, seeded } from '../../support/bytes.js';
import { reseed } from '../../support/fixed-random.js';
import { range } from '../../support/range.js';
import { bitOf, expectRandomOts, expectSame, item, parties, pickedByBits } from '../extension/support.js';
import { fromBlocks, senderTree, toBlocks, toNumber } from './algebra.js';
import { layOut } from './model.js';
import { start } from './watched-source.js';

const FIRST_SET = { secretBits: 16, trees: 1700, depth: 9 };
const FIRST_ROUND = 582_388;
const LATER_ROUND = 4_504_308;

/** While this is an array, it gets the place of the hole in each tree that a receiver grows. */
let holes;

vi.mock('../../../src-ts/util/random.js', () => import('../../support/fixed-random.js'));
vi.mock('../../../src-ts/ot/source.js', async (real) => (await import('./watched-source.js')).watching(await real()));
vi.mock('../../../src-ts/kernels/generated/silent.js', async (real) => {
  const generated = await real();
  const watch = (kernels) => ({
    ...kernels,
    silentReceiverTrees(leaves, corrections, cots, keys, depth, trees) {
      kernels.silentReceiverTrees(leaves, corrections, cots, keys, depth, trees);
      for (let j = 0; holes && j < trees << depth; j++) if (leaves[16 * j] & 1) holes.push((j / 2 ** depth) % 1);
    },
  });
  return { ...generated, loadSilentKernels: (backend) => generated.loadSilentKernels(backend).then(watch) };
});

const random = seeded('full size');
const silent = (options, more) => parties({ silent: true, ...options }, more);

/** Whether every t is its q, plus delta where the choice is 1. It compares words, since there are millions. */
function correlate(q, t, choices, delta) {
  const [qs, ts, words] = [q, t, delta].map(
    ({ buffer, byteOffset, length }) => new Int32Array(buffer, byteOffset, length / 4),
  );
  return qs.length === ts.length && qs.every((word, i) => (word ^ ts[i]) === (words[i & 3] & -bitOf(choices, i >> 2)));
}

test("the first round's corrections and outputs are the model's, at both of its ends", async () => {
  start.onStart = () => reseed('roots');
  const { sender, receiver, log } = await silent({ security: 'semi-honest' });
  const [q] = await Promise.all([sender.correlated(FIRST_ROUND), drain(receiver.correlatedStream(FIRST_ROUND))]);
  start.onStart = () => {};

  const spent = toBlocks(start.q).map((block) => block & ~1n);
  expect(spent).toHaveLength(80_964);
  const { keyOf, cotsOf, encode } = layOut(start.eid, 0, FIRST_SET);
  const roots = toBlocks(seeded('roots')(16 * FIRST_SET.trees));
  const corrections = log.findLast(({ from }) => from === 'sender').message.subarray(4);
  for (const j of [0, FIRST_ROUND - 1]) {
    const i = j >> FIRST_SET.depth;
    const tree = senderTree(keyOf(i), roots[i], toNumber(start.delta), cotsOf(spent, i));
    expectSame(item(corrections, i, 16 * FIRST_SET.depth), fromBlocks(tree.corrections));
    expect(toNumber(item(q, j))).toBe(encode(spent, tree.leaves[j % 2 ** FIRST_SET.depth], j));
  }
});

async function drain(chunks) {
  for await (const _ of chunks);
}

test("every OT is right across two rounds' ends, and a round starts only when it is needed", async () => {
  const { sender, receiver, log } = await silent();
  const roundsSoFar = () => log.filter(({ from, message }) => from === 'sender' && message.length > 100_000).length;
  for (const [count, rounds] of [
    [0, 0],
    [FIRST_ROUND - 1, 1],
    [1, 1],
    [1, 2],
    [LATER_ROUND - 2, 2],
    [2, 3],
  ]) {
    const choices = random(Math.ceil(count / 8));
    const [q, t] = await Promise.all([sender.correlated(count), receiver.correlated(choices, count)]);
    expect([correlate(q, t, choices, sender.delta), roundsSoFar()]).toEqual([true, rounds]);
  }
});

test('streams fill their buffers across a round, send next to nothing, and choose by bit 0', async () => {
  const { sender, receiver, log } = await silent();
  await expectRandomOts({ sender, receiver }, 1);
  const [before, count] = [log.length, FIRST_ROUND + OT_CHUNK + 1];
  const [q, t] = [new Uint8Array(16 * OT_CHUNK), new Uint8Array(16 * OT_CHUNK)];
  const streams = [sender.correlatedStream(count, { out: q }), receiver.correlatedStream(count, { out: t })];
  for (let left = count; left > 0; ) {
    const [{ value: sent }, { value: got }] = await Promise.all(streams.map((stream) => stream.next()));
    expect([sent.q.buffer === q.buffer, got.messages.buffer === t.buffer]).toEqual([true, true]);
    expect(correlate(sent.q, got.messages, got.choices, sender.delta)).toBe(true);
    expect(range(99).map((i) => t[16 * i] & 1)).toEqual(range(99).map((i) => bitOf(got.choices, i)));
    left -= got.count;
  }
  expect(log.slice(before).map(({ from, message }) => [from, message.length - 4])).toEqual([
    ['receiver', 13],
    ['sender', 16 * 2340 * 11],
    ['receiver', 48],
    ['sender', 32],
  ]);
});

test('holes are uniform, both in the round that SoftSpoken feeds and in the next', async () => {
  const { sender, receiver } = await silent({ security: 'semi-honest' });
  holes = [];
  const count = FIRST_ROUND + LATER_ROUND + 1;
  await Promise.all([sender, receiver].map((party) => drain(party.correlatedStream(count))));
  const rounds = [
    [512, holes.slice(0, 1700)],
    [2048, holes.slice(1700, 1700 + 2340)],
  ];
  holes = undefined;
  for (const [leaves, places] of rounds) {
    for (const shift of [0, 3, Math.log2(leaves) - 5]) {
      const bins = new Array(32).fill(0);
      for (const place of places) bins[((place * leaves) >> shift) % 32]++;
      const mean = places.length / 32;
      // With 31 degrees of freedom, chance passes 100 about three times in a billion.
      expect(bins.reduce((total, bin) => total + (bin - mean) ** 2 / mean, 0)).toBeLessThan(100);
    }
  }
});

test('counts around every lane, block, step and batch are right, on a post-quantum base', async () => {
  const pair = await silent({ base: 'masny-rindal-mlkem' });
  for (const size of [1, 8, 64, 128, 1024, 10_240, OT_CHUNK]) {
    for (const count of [size - 1, size, size + 1]) await expectRandomOts(pair, count);
  }
});

test.each([
  { k: 8, hash: 'shake' },
  { k: 1, security: 'semi-honest', base: 'chou-orlandi', hash: 'mmo' },
])('chosen messages of any length arrive in a buffer at an odd address, with %o', async (options) => {
  const { sender, receiver } = await silent(options);
  for (const [count, length] of [...[1, 15, 16, 17].map((length) => [131, length]), [2, 2 ** 20]]) {
    const [m0, m1, out] = range(3).map(() => misaligned(random(count * length)));
    const choices = misaligned(random(Math.ceil(count / 8)));
    await Promise.all([sender.send(m0, m1, length), receiver.receive(choices, count, length, { out })]);
    expectSame(out, pickedByBits({ m0, m1 }, choices, length));
  }
});

// A change to these digests is a change to the wire: docs/spec/silent.md and the version must follow it.
describe.each(BACKENDS)('on %s', (backend) => {
  // The digest where SoftSpoken's streams are AES, and then where they are ChaCha20.
  const pinned = [
    ['semi-honest', 2100, 'b7f79754ecd203e901b241122aa35385', 'c131801de4ebca82a41b8fd7594bcc49'],
    ['malicious', 2100, 'deb9eb747bf4c81dbc5453f9a0a3bc59', 'b513095c6bad7760a882139af761c941'],
    ['malicious', FIRST_ROUND + 2100, 'ca16c6086aca73fb834e6d82d60691d2', 'e4aa2637a12577fe60b499877acf30ba'],
  ];
  // Without AES instructions a round takes a good part of a second, and as JavaScript several.
  const affordable = { avx512: 3, x86: 3, neon: 3, 'wasm-simd': 3, portable: 2, js: 1 }[backend];
  test.each(pinned.slice(0, affordable))(
    'the %s transcript of %i OTs is pinned',
    async (security, count, byAes, byChaCha) => {
      // Once both are loaded, the parties draw their randomness in a fixed order.
      await Promise.all([loadExtensionKernels(backend), loadBaseOt('masny-rindal', 1, backend)]);
      reseed('transcript');
      const { sender, receiver, log } = await silent({ security, backend }, { sender: { backend: undefined } });
      const [{ m0, m1 }, { choices, messages }] = await Promise.all([sender.random(count), receiver.random(count)]);
      const hash = createHash('sha256');
      for (const output of [m0, m1, choices, messages]) hash.update(output);
      for (const role of ['sender', 'receiver'])
        for (const { from, message } of log) if (from === role) hash.update(message);
      expect(hash.digest('hex').slice(0, 32)).toBe(hasAesInstructions({ backend }) ? byAes : byChaCha);
    },
  );
});
