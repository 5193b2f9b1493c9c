import { expect, onTestFinished, test, vi } from 'vitest';
import { loadLattice } from '../../src-ts/replica/client/one-server/lattice.js';
import { rowLayoutOf } from '../../src-ts/replica/format/rows.js';
import {
  checkFits,
  MAX_ONE_SERVER_BUCKET_BYTES,
  memoryFor,
  spareBytesOf,
} from '../../src-ts/replica/serve/one-server/memory.js';
import { PreparedVersions } from '../../src-ts/replica/serve/one-server/prepared-versions.js';
import { Scanner } from '../../src-ts/replica/serve/scanner.js';
import { Versions } from '../../src-ts/replica/serve/versions.js';
import { nextTask } from '../../src-ts/util/pace.js';
import { Scope } from '../../src-ts/util/scope.js';
import { randomHalves, snapshotOf } from '../replica/snapshots.js';
import { hex, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { join } from './model.js';

/** One block in each half, of rows with several buckets. */
const NARROW = { buckets: 3001, bucketBytes: 32 };
/** Three blocks in each half: two of buckets, and one with the rest of them and the paths. */
const WIDE = { buckets: 21, bucketBytes: 5952 };

const [lattice, random] = [await loadLattice(), seeded('prepared versions')];
const coded = (code) => expect.objectContaining({ code });

/** A table that is served from one server. Each of its versions has its `halves`, to check lookups by. */
async function serve(shape, options) {
  const passes = [];
  const scanner = await Scanner.start({ onPass: (lookups) => passes.push(lookups), threads: 2 });
  const preparations = vi.spyOn(scanner.threads.background, 'latticePrepare');
  const versions = new Versions('table');
  let sequence = 0;
  function add(snapshot, halves, update) {
    const manifest = { name: 'table', sequence: ++sequence };
    versions.add({ version: `v${sequence}`, manifest, metadata: new Uint8Array(), snapshot, halves, update });
    return versions.newest;
  }
  async function replace(newShape) {
    const halves = randomHalves(newShape, `table ${sequence}`);
    return add(await snapshotOf(halves, options), halves);
  }
  async function update(...changes) {
    const { snapshot, version, halves } = versions.newest;
    const changed = halves.map((buckets) => [...buckets]);
    for (const { half, index, bytes } of changes) changed[half][index] = bytes;
    return add(await snapshot.update(changes), changed, { from: version });
  }
  const first = await replace(shape);
  const prepared = new PreparedVersions(versions, scanner);
  onTestFinished(() => {
    for (const each of [prepared, scanner, versions]) each.close();
  });
  const caughtUp = () =>
    new Promise((resolve) => {
      const check = () => prepared.newest === versions.newest && resolve();
      prepared.onChange(check);
      check();
    });
  const changeBoth = (index) => update(...range(2, (half) => ({ half, index, bytes: random(shape.bucketBytes) })));
  return { prepared, first, passes, preparations, replace, update, changeBoth, caughtUp };
}

/** Looks up the bucket at an index in both halves, and checks the answer against the held version. */
async function expectBuckets({ version: { snapshot, halves }, masks, answer }, index) {
  const request = await lattice.request(snapshot.shape, Uint32Array.of(index, index));
  const { buckets, valid } = await request.open(masks, await answer(request.bytes, 'receiver'), snapshot.roots);
  expect([valid, hex(buckets)]).toEqual([true, hex(join(halves.map((half) => half[index])))]);
}

test.each([[{ buckets: 1, bucketBytes: 32 }], [{ buckets: 2, bucketBytes: 2048 }], [NARROW], [WIDE]])(
  'it answers for the first and last buckets of %o',
  async (shape) => {
    const { prepared, first } = await serve(shape);
    await prepared.ready;
    const held = prepared.hold(first.version, new Scope());
    for (const index of [0, shape.buckets - 1]) await expectBuckets(held, index);
    expect(first.snapshot.baseBytes + prepared.bytes).toBe(memoryFor(shape, 2).steady);
  },
);

test('it reads a row that lies in two segments of the base', async () => {
  const shape = { buckets: 140_001, bucketBytes: 32 };
  const { prepared, first } = await serve(shape, { segmentBytes: 1001 * 32 * 32 });
  await prepared.ready;
  expect((1001 * 32) % rowLayoutOf(shape).bucketsPerRow).not.toBe(0);
  for (const index of [1001 * 32 - 1, 1001 * 32]) await expectBuckets(prepared.hold(first.version, new Scope()), index);
});

test('one pass answers everyone who waits, and a request of the wrong length is refused', async () => {
  const { prepared, first, passes } = await serve(NARROW);
  await prepared.ready;
  const { layout, answer } = prepared.hold(first.version, new Scope());
  const requests = range(7, () => random(layout.requestBytes));
  const others = requests.map((request, i) => prepared.hold(first.version, new Scope()).answer(request, `${i}`));
  const [together, ...each] = await Promise.all([answer(join(requests), 'many'), ...others]);
  expect([passes, hex(together)]).toEqual([[14], hex(join(each))]);
  await expect(answer(requests[0].subarray(1), 'short')).rejects.toEqual(coded('BAD_MESSAGE'));
});

test('an update redoes only the blocks that changed, and both versions are answered for', async () => {
  const { prepared, first, preparations, update, caughtUp } = await serve(WIDE);
  await prepared.ready;
  const before = prepared.hold(first.version, new Scope());
  preparations.mockClear();
  const second = await update({ half: 1, index: 5, bytes: first.halves[1][5].map((x, i) => x ^ (i === 2047)) });
  expect(prepared.hold(second.version, new Scope())).toBeUndefined();
  await Promise.all([expectBuckets(before, 5), caughtUp()]);
  expect(preparations).toHaveBeenCalledTimes(2);
  for (const index of [4, 5]) {
    await expectBuckets(before, index);
    await expectBuckets(prepared.hold(second.version, new Scope()), index);
  }
});

test('under a stream of updates it skips versions, answers rightly and stays within its memory', async () => {
  const { prepared, changeBoth, caughtUp } = await serve(NARROW);
  await prepared.ready;
  const bound = prepared.bytes + spareBytesOf(rowLayoutOf(NARROW));
  let [switches, updates] = [0, 0];
  prepared.onChange(() => switches++);
  while (switches < 7) {
    const call = new Scope();
    const held = prepared.hold(prepared.newest.version, call);
    const index = (977 * updates++) % NARROW.buckets;
    await Promise.all([expectBuckets(held, index), changeBoth(index)]);
    await expectBuckets(held, index);
    call.end();
    expect(prepared.bytes).toBeLessThanOrEqual(bound);
  }
  await caughtUp();
  expect(switches).toBeLessThan(updates);
});

test('a switch waits for a hold rather than pass the bound, and then goes to the newest version', async () => {
  const { prepared, first, preparations, changeBoth, caughtUp } = await serve(WIDE);
  await prepared.ready;
  const call = new Scope();
  const held = prepared.hold(first.version, call);
  const second = await changeBoth(1);
  await caughtUp();
  preparations.mockClear();
  await changeBoth(2);
  const fourth = await changeBoth(3);
  for (const index of [1, 2, 3]) await expectBuckets(held, index);
  expect([prepared.newest.version, preparations.mock.calls.length]).toEqual([second.version, 0]);
  // Calls that overlap could otherwise keep the old version, and so hold updates up, for ever.
  expect(prepared.hold(first.version, call)).toBeUndefined();

  call.end(new Error('the call is over'));
  await expect(held.answer(random(held.layout.requestBytes), 'late')).rejects.toThrow('the call is over');
  await caughtUp();
  expect([prepared.hold(first.version, new Scope()), preparations.mock.calls.length]).toEqual([undefined, 6]);
  await expectBuckets(prepared.hold(fourth.version, new Scope()), 3);
});

test('replaced versions that nobody holds keep only a part of the spare memory, and the oldest go first', async () => {
  const { prepared, first, update, caughtUp } = await serve(WIDE);
  await prepared.ready;
  const versions = [first];
  // Each update takes two blocks and its paths. The spare memory would hold all four, but only one may linger.
  for (const index of range(4)) {
    versions.push(await update({ half: 0, index, bytes: first.halves[0][index].map((x, i) => x ^ (i === 0)) }));
    await caughtUp();
  }
  expect(versions.filter(({ version }) => prepared.find(version))).toEqual(versions.slice(2));
});

test('a replaced version goes after a while, or at once if it keeps too many updates', async () => {
  const { prepared, first, changeBoth, caughtUp } = await serve(NARROW);
  await prepared.ready;
  const oneVersion = prepared.bytes;
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const second = await changeBoth(0);
  await caughtUp();
  expect(prepared.bytes).toBe(2 * oneVersion);
  vi.advanceTimersByTime(10_000);
  expect(prepared.hold(first.version, new Scope())).toBeUndefined();
  expect(prepared.bytes).toBe(oneVersion);

  const held = prepared.hold(second.version, new Scope());
  await changeBoth(1);
  await caughtUp();
  vi.spyOn(second.snapshot, 'differenceBytes', 'get').mockReturnValue(2 ** 27);
  await changeBoth(2);
  await expect(held.answer(random(held.layout.requestBytes), 'slow')).rejects.toEqual(coded('BUSY'));
});

test('it follows a table to another shape, and keeps the last good version if that one is too wide', async () => {
  const { prepared, replace, caughtUp } = await serve(WIDE);
  await prepared.ready;
  const second = await replace(NARROW);
  await caughtUp();
  const refusal = new Promise(prepared.onRefusal);
  await replace({ buckets: 2, bucketBytes: MAX_ONE_SERVER_BUCKET_BYTES + 32 });
  expect(await refusal).toEqual(coded('LIMIT'));
  await expectBuckets(prepared.hold(second.version, new Scope()), 3000);
});

test('a table that is too wide, or too large for the machine, is refused at the start with the figures', async () => {
  const { prepared } = await serve({ buckets: 2, bucketBytes: 2 ** 20 - 32 });
  await expect(prepared.ready).rejects.toThrow(
    /too long for one server: its buckets of 1048544 bytes would take 17,\d+ MB/,
  );
  const limit = vi.spyOn(process, 'constrainedMemory').mockReturnValue(1e9);
  onTestFinished(() => limit.mockRestore());
  expect(() => checkFits({ buckets: 2 ** 17, bucketBytes: 2048 }, 1)).toThrow(/needs 8\d\d MB .* has 1,000 MB/);
  checkFits(WIDE, 1);
});

test('closing rejects whoever waits, and stops the preparing', async () => {
  const { prepared, preparations } = await serve(WIDE);
  prepared.close();
  await expect(prepared.ready).rejects.toEqual(coded('CLOSED'));
  for (let i = 0; i < 10; i++) await nextTask();
  expect([prepared.newest, preparations.mock.calls.length]).toEqual([undefined, 0]);
});
