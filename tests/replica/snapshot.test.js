import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { loadReceiverKernels } from '../../src-ts/kernels/generated/receiver.js';
import { loadMachine } from '../../src-ts/replica/build/machine.js';
import { MAX_BUCKET_BYTES, MAX_BUCKETS } from '../../src-ts/replica/format/shape.js';
import { hashEachWith } from '../../src-ts/replica/format/tree-hash.js';
import { MerkleTree } from '../../src-ts/replica/store/merkle.js';
import { Draft } from '../../src-ts/replica/store/snapshot.js';
import { Scope } from '../../src-ts/util/scope.js';
import { hex, seeded } from '../support/bytes.js';
import { rootOf } from './model-scan.js';
import { randomHalves, same, snapshotOf } from './snapshots.js';

const SHAPE = { buckets: 70, bucketBytes: 64 };
const machine = await loadMachine();
const random = seeded('snapshot');
const changeOf = (half, index) => ({ half, index, bytes: random(64) });

test.each([1, 2, 5, 64])("a receiver's tree of %i buckets follows changes as the model's does", async (count) => {
  const [buckets] = randomHalves({ buckets: count, bucketBytes: 96 });
  const tree = await MerkleTree.of(hashEachWith(await loadReceiverKernels('wasm-simd')), Buffer.concat(buckets), 96);
  for (const wanted of [[], [0], [count - 1], [0, 1, 2, 4, 33, 63]]) {
    const before = hex(rootOf(buckets));
    const indices = wanted.filter((index) => index < count);
    for (const index of indices) buckets[index] = random(96);
    const change = await tree.plan(indices, Buffer.concat(indices.map((index) => buckets[index])));
    expect([hex(tree.root), hex(change.root)]).toEqual([before, hex(rootOf(buckets))]);
    tree.apply(change);
    expect(hex(tree.root)).toBe(hex(change.root));
  }
  for (const indices of [
    [0, 0],
    [1, 0],
    [0, 64],
  ]) {
    await expect(tree.plan(indices, random(192))).rejects.toThrow('must ascend, and lie within the half');
  }
});

test('a shape outside the limits is refused before anything is allocated', () => {
  const small = { ...machine, limit: { bytes: 4095, of: 'a shoebox' } };
  expect(() => new Draft({ buckets: 1, bucketBytes: 2048 }, small)).toThrow('4,096 bytes does not fit in a shoebox');
  for (const buckets of [0, 1.5, MAX_BUCKETS + 1]) {
    expect(() => new Draft({ buckets, bucketBytes: MAX_BUCKET_BYTES }, machine)).toThrow('buckets must be');
  }
  for (const bucketBytes of [0, 48, MAX_BUCKET_BYTES + 32]) {
    expect(() => new Draft({ buckets: MAX_BUCKETS, bucketBytes }, machine)).toThrow('bucketBytes must be');
  }
});

test('ranges of buckets are read across segments, and not past the half', async () => {
  const halves = randomHalves(SHAPE);
  const snapshot = await snapshotOf(halves, { segmentBytes: 32 * 64 });
  for (const [first, count] of [
    [0, 70],
    [31, 1],
    [31, 2],
    [32, 32],
    [5, 60],
    [69, 1],
    [70, 0],
  ]) {
    expect(same(snapshot.read(1, first, count), Buffer.concat(halves[1].slice(first, first + count)))).toBe(true);
  }
  for (const range of [
    [2, 0, 1],
    [0, 70, 1],
    [0, -1, 1],
    [0, 60, 11],
  ])
    expect(() => snapshot.read(...range)).toThrow(RangeError);
});

test('a bad or aborted update changes nothing', async () => {
  const halves = randomHalves(SHAPE);
  const snapshot = await snapshotOf(halves);
  for (const bad of [changeOf(2, 0), changeOf(0, 70), { half: 0, index: 0, bytes: random(63) }]) {
    await expect(snapshot.update([changeOf(0, 1), bad])).rejects.toThrow(RangeError);
  }
  const scope = new Scope();
  const aborted = snapshot.update([changeOf(0, 1), changeOf(1, 1)], scope);
  scope.end(new Error('stopped'));
  await expect(aborted).rejects.toThrow('stopped');
  expect(same(snapshot.read(0, 0, 70), Buffer.concat(halves[0]))).toBe(true);
  expect(hex((await snapshot.update([])).roots)).toBe(hex(Buffer.concat(halves.map(rootOf))));
});

test('sealing stops when its scope ends', async () => {
  const [draft, scope] = [new Draft({ buckets: 4096, bucketBytes: 2048 }, machine), new Scope()];
  const sealing = draft.seal(scope);
  scope.end(new Error('stopped'));
  await expect(sealing).rejects.toThrow('stopped');
});

test("an update holds the bytes that it hashed, whatever happens to the caller's", async () => {
  const change = changeOf(0, 3);
  const given = hex(change.bytes);
  const updating = (await snapshotOf(randomHalves(SHAPE))).update([change]);
  change.bytes.fill(0);
  expect(hex((await updating).read(0, 3))).toBe(given);
});

test('the newest version has no difference, and those of dropped versions are freed', async () => {
  let newest = await snapshotOf(randomHalves(SHAPE));
  let previous;
  const differences = [];
  for (let i = 0; i < 20; i++) {
    [previous, newest] = [newest, await newest.update([changeOf(0, i)])];
    differences.push(new WeakRef(previous.differences()[0]));
  }
  expect([newest.differenceBytes, previous.differenceBytes]).toEqual([0, 4 + 64 + 8 * (4 + 32)]);
  expect(newest.baseBytes).toBe(2 * (70 * 64 + 256 * 32));

  setFlagsFromString('--expose-gc');
  await new Promise(setImmediate);
  runInNewContext('gc')();
  expect(differences.filter((difference) => difference.deref())).toHaveLength(1);
  expect(previous.differences()).toHaveLength(1);
});
