import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { Replica, Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { loadEntriesKernels } from '../../src-ts/kernels/generated/entries.js';
import { ByteList } from '../../src-ts/records/byte-list.js';
import { readEntries, readRecords } from '../../src-ts/replica/build/collect.js';
import { estimateReplica } from '../../src-ts/replica/build/estimate.js';
import { layOut } from '../../src-ts/replica/build/lay-out.js';
import { planShape, totalOf } from '../../src-ts/replica/build/plan.js';
import { loadTools } from '../../src-ts/replica/build/tools.js';
import { entriesOf, recordBytesOf } from '../../src-ts/replica/format/entries.js';
import { Work } from '../../src-ts/util/work.js';
import { BACKENDS } from '../support/backends.js';
import { hex, seeded } from '../support/bytes.js';
import { scratch } from '../support/scratch.js';
import * as model from './model-store.js';
import { halvesOf, lookUp, numbered, texts, versionOf } from './stored.js';

const MIB = 2 ** 20;
const { path, write } = scratch();
const work = new Work({});
const indices = (count) => Array.from({ length: count }, (_, i) => i);

function expectAsModel(version, pairs, rules) {
  const { secretKey, publicKey } = version.key;
  const built = halvesOf(version);
  const entries = pairs.map(([key, record]) => model.entryOf(model.secretFor(secretKey, key), record));
  const halves = model.halvesLike(built, entries);
  expect(built.flat().map(hex)).toEqual(halves.flat().map(hex));
  const { sequence } = version.manifest;
  const manifest = model.manifestOf({ ...rules, count: pairs.length, sequence, publicKey, halves });
  expect([hex(version.manifestBytes), version.version]).toEqual([hex(manifest), model.versionOf(manifest)]);
}

describe.each(BACKENDS)('on %s, the model agrees byte for byte', (backend) => {
  const random = seeded(backend);

  test('with keys', async () => {
    const records = [0, 1, 15, 16, 17, 73, 74, 128, 129, 1000, 1500, 1500].map(random);
    const keys = ['', 'STRASSE', 'e\u0301', Uint8Array.of(0xff, 0), 'K'.repeat(300), ...'abcdefg'];
    const normal = ['', 'strasse', '\u00e9', keys[3], 'k'.repeat(300), ...'abcdefg'];
    const zip = (left) => left.map((key, i) => [key, records[i]]);
    const replica = await Replica.fromEntries(zip(keys), { backend, ignoreCase: true, metadata: { price: 5 } });
    const rules = { name: 'pr\u00efces', keyed: true, ignoreCase: true, metadata: '{"price":5}' };
    expectAsModel(versionOf(replica, rules.name), zip(normal), rules);
  });

  test('with indices', async () => {
    const records = [5, 0, ...new Array(backend === 'js' ? 1 : 40).fill(16_384), 3].map(random);
    const replica = await Replica.fromRecords(records, { backend });
    expectAsModel(versionOf(replica), [...records.entries()], { name: 'main' });
  });
});

describe('every record reads back', () => {
  const random = seeded('records');
  test.each([
    ['none', []],
    ['one', [40]],
    ['all empty', new Array(300).fill(0)],
    ['one of 1 MiB among small ones', [...new Array(257).fill(9), MIB, 0]],
    ['all of 1 MiB', [MIB, MIB, MIB]],
    ['all just over half a bucket', new Array(255).fill(1000)],
    ['one more than a batch', new Array(257).fill(16)],
  ])('%s', async (_, lengths) => {
    const records = lengths.map((length) => Buffer.from(random(length)));
    const replica = await Replica.fromRecords(records);
    expect(replica).toMatchObject({ kind: 'indexed', count: records.length });
    const found = await lookUp(versionOf(replica), indices(records.length + 1));
    expect(found.pop()).toBeUndefined();
    expect(found.filter((record, i) => !record?.equals(records[i]))).toEqual([]);
  });

  test('of any mix, compressed or not, and no other key opens', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.oneof(fc.nat(40), fc.nat(3000), fc.nat(9000)), { maxLength: 60, size: 'max' }),
        fc.boolean(),
        async (lengths, compress) => {
          const entries = numbered(lengths.length, (i) => hex(random(lengths[i])).slice(0, lengths[i]));
          const version = versionOf(await Replica.fromEntries(entries, { compress }));
          const found = await texts(version, [...entries.map(([key]) => key), 'absent', 'KEY 0']);
          expect(found).toEqual([...entries.map(([, record]) => record), undefined, undefined]);
        },
      ),
      { seed: 13, numRuns: 12 },
    ));

  test('compressed, even 1 MiB that does not shrink', async () => {
    const records = [Buffer.from(random(MIB)), Buffer.alloc(MIB, 'ab')];
    const version = versionOf(await Replica.fromRecords(records, { compress: true }));
    expect((await lookUp(version, [0, 1])).map((record, i) => record.equals(records[i]))).toEqual([true, true]);
    const lengths = halvesOf(version)
      .flat()
      .flatMap(entriesOf)
      .map((entry) => recordBytesOf(entry));
    expect(lengths.sort()).toEqual(records.map((record) => deflateSync(record).length).sort());
  });

  test('from a file with repeated keys, and from a saved table', async () => {
    const file = write('cities.csv', 'name,land\nOslo,NO\nParis,FR\nparis,US\n');
    const keyed = await Replica.fromFile(file, { key: 'name', ignoreCase: true, duplicates: 'group' });
    expect(await texts(versionOf(keyed), ['PARIS'])).toEqual([
      '[{"name":"Paris","land":"FR"},{"name":"paris","land":"US"}]',
    ]);
    await (await Table.fromRecords(['a', 'bc'])).save(path('saved.table'));
    expect(await texts(versionOf(await Replica.fromFile(path('saved.table'))), [1, 0])).toEqual(['bc', 'a']);
  });
});

test('the buckets hold no key and no record, and equal records look different', async () => {
  const buckets = halvesOf(versionOf(await Replica.fromEntries(numbered(50, () => 'the same secret')))).flat();
  expect(buckets.filter((bucket) => bucket.includes('secret') || bucket.includes('key 1'))).toEqual([]);
  expect(new Set(buckets.flatMap(entriesOf).map((entry) => hex(entry.subarray(28)))).size).toBe(50);
});

describe('the shape', () => {
  const histogramOf = (count, length) => {
    const histogram = new Map();
    for (let i = 0; i < count; i++) histogram.set(28 + length(i), (histogram.get(28 + length(i)) ?? 0) + 1);
    return histogram;
  };

  /** Entries with made-up tags, which need no curve work. */
  function entriesFor(histogram, tagOf) {
    const entries = new ByteList();
    for (const [length, count] of histogram) {
      for (let i = 0; i < count; i++) entries.push(Buffer.concat([tagOf(), model.integer(length - 28, 4)], length));
    }
    return entries.finish();
  }

  test.each([
    ['small records', histogramOf(60_000, () => 16), 2048],
    ['mixed lengths', histogramOf(10_000, (i) => 1 + (i % 900)), 2304],
    ['a heavy tail', histogramOf(10_000, (i) => Math.ceil(30_000 / (i + 1) ** 0.7)), 30_048],
    ['just over half a bucket', histogramOf(5000, () => 1000), 2112],
    ['just over a third', histogramOf(5000, () => 740), 1568],
    ['just under a whole bucket', histogramOf(3000, () => 2000), 4160],
  ])('of %s is within 1.3 times the entries, and holds them all', async (name, histogram, mostBucketBytes) => {
    const random = seeded(name);
    const entries = entriesFor(histogram, () => random(16));
    const snapshot = await layOut(entries, await loadTools({}), work);
    expect(snapshot.shape.bucketBytes).toBeLessThanOrEqual(mostBucketBytes);
    expect(snapshot.baseBytes / totalOf(histogram)).toBeLessThan(1.3);
    const halves = halvesOf({ snapshot });
    const held = halves.flatMap((buckets, half) =>
      buckets.flatMap((bucket, i) =>
        entriesOf(bucket).filter((entry) => model.positionsOf(entry, buckets.length)[half] === i),
      ),
    );
    expect(new Set(held.map((entry) => hex(entry.subarray(0, 16)))).size).toBe(entries.count);
  });

  test('grows until entries fit whose tags all choose the same buckets', async () => {
    let next = 1;
    const entries = entriesFor(new Map([[1000, 9]]), () => Buffer.concat([model.integer(next++, 8)], 16));
    const snapshot = await layOut(entries, await loadTools({}), work);
    expect(halvesOf({ snapshot }).flat().flatMap(entriesOf)).toHaveLength(9);
  });

  test('of ten million small records is 2 KiB wide, and past 64 GiB is refused', async () => {
    const kernels = await loadEntriesKernels();
    expect(await planShape(kernels, new Map([[44, 1e7]]), work)).toEqual({ buckets: 126_379, bucketBytes: 2048 });
    await expect(planShape(kernels, new Map([[MIB, 60_000]]), work)).rejects.toMatchObject({ code: 'LIMIT' });
  });

  test('is what the estimate says, which names a record that widens every bucket', async () => {
    const entries = numbered(400, (i) => 'x'.repeat(i === 70 ? 50_000 : 20));
    const estimate = async (compress) =>
      estimateReplica(await readEntries('entries', entries, {}, work), compress, work);
    const { rows, rowBytes, bytes } = await Replica.fromEntries(entries);
    const outlier = { position: 70, bytes: 50_000, othersBucketBytes: 2048 };
    expect(await estimate(false)).toMatchObject({ buckets: rows / 2, bucketBytes: rowBytes, bytes, outlier });
    expect(await estimate(true)).not.toHaveProperty('outlier');
    expect(await estimateReplica(await readRecords(['x'.repeat(9000)], work), false, work)).not.toHaveProperty(
      'outlier',
    );
  });
});

describe('a build', () => {
  test('reports each phase to its end', async () => {
    const last = new Map();
    await Replica.fromEntries(numbered(600), { onProgress: ({ phase, done, total }) => last.set(phase, done / total) });
    expect([...last]).toEqual(['read', 'seal', 'place', 'fill'].map((phase) => [phase, 1]));
  });

  test.each(['read', 'seal', 'place', 'fill'])('stops when its signal aborts in %s', async (when) => {
    const controller = new AbortController();
    const onProgress = ({ phase }) => phase === when && controller.abort('stop');
    await expect(Replica.fromEntries(numbered(600), { signal: controller.signal, onProgress })).rejects.toBe('stop');
  });

  test.each([
    [numbered(1), { compress: 'yes' }, /compress must be a boolean/],
    [numbered(1), { metadata: () => {} }, /metadata must be what JSON can hold/],
    [numbered(1), { metadata: 'x'.repeat(50_000) }, /metadata is longer than the limit of 49,152 bytes/],
    [numbered(1), { threads: 0 }, /threads must be a whole number/],
    [[['a', new Uint8Array(64 * MIB + 1)]], {}, /record at position 0 is longer than the limit of 67,108,864 bytes/],
    [[...numbered(2), ...numbered(1)], {}, /position 2 repeats the key of position 0/],
    [['ab'], {}, /must be a \[key, record\] pair/],
  ])('refuses bad input: %#', (entries, options, message) =>
    expect(Replica.fromEntries(entries, options)).rejects.toThrow(message),
  );
});

test('entries whose tags begin alike are still in order', async () => {
  const entries = new ByteList();
  const tags = [9, 3, 7, 1, 8, 2].map((last) => Buffer.concat([Buffer.alloc(15, 1), Buffer.of(last)]));
  for (const tag of tags) entries.push(Buffer.concat([tag], 20));
  const snapshot = await layOut(entries.finish(), await loadTools({}), new Work({}));
  const orders = [0, 1].map((half) => entriesOf(snapshot.read(half, 0)).map((entry) => entry[15]));
  expect([orders.flat().length, orders]).toEqual([6, orders.map((order) => order.toSorted())]);
});
