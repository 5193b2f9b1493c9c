import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { ristretto255 } from '@noble/curves/ed25519.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as entries from '../../src-ts/replica/format/entries.js';
import * as format from '../../src-ts/replica/format/manifest.js';
import { hex, seeded } from '../support/bytes.js';
import * as model from './model-store.js';
import { kernels } from './stored.js';

const secretKey = Buffer.concat([Buffer.of(7)], 32);
const publicKey = ristretto255.Point.BASE.multiply(7n).toBytes();
const secret = model.secretFor(secretKey, 'oslo');
const secretBytes = Buffer.concat([secret.tag, secret.key]);
const entry = model.entryOf(secret, 'Norway');
const halves = [[model.bucketOf([entry], 64)], [model.bucketOf([], 64)]];
const rules = { name: 'cities', keyed: true, ignoreCase: true, count: 1, sequence: 1_700_000_000_000 };
const manifestBytes = model.manifestOf({ ...rules, publicKey, halves, metadata: '{"price":5}' });
const open = (...buckets) => entries.openEntry(kernels, secretBytes, Buffer.concat(buckets));

test('the code, the model and the published vectors agree', () => {
  const manifest = format.decodeManifest(manifestBytes);
  const [input, output] = [model.inputOf('oslo'), model.outputOf(secretKey, model.inputOf('oslo'))];
  const { secrets, positions } = entries.locate(kernels, { buckets: 1000 }, output);
  expect(hex(entries.inputOf(kernels, manifest, 'OSLO'))).toBe(hex(input));
  expect(hex(entries.inputOf(kernels, { kind: 'indexed' }, 5))).toBe(hex(model.inputOf(5)));
  expect([hex(secrets[0]), ...positions]).toEqual([hex(secretBytes), ...model.positionsOf(secret.tag, 1000)]);
  expect(Buffer.from(open(...halves.flat())).toString()).toBe('Norway');
  expect(format.versionOf(kernels, manifestBytes)).toBe(model.versionOf(manifestBytes));
  expect(format.decodeMetadata(kernels, manifest, Buffer.from('{"price":5}'))).toEqual({ price: 5 });

  const vectors = {
    'public key': hex(publicKey),
    'input of index 5': hex(model.inputOf(5)),
    'input of "oslo"': hex(input),
    y: hex(output),
    tag: hex(secret.tag),
    key: hex(secret.key),
    'positions, m = 1000': positions.join(','),
    'entry of "Norway"': hex(entry),
    'entry of ""': hex(model.entryOf(secret, '')),
    manifest: hex(manifestBytes),
    version: model.versionOf(manifestBytes),
  };
  const squeezed = (text) => text.replace(/\s/g, '');
  const page = squeezed(readFileSync(new URL('../../docs/spec/replicas.md', import.meta.url), 'utf8'));
  expect(Object.entries(vectors).filter(([name, value]) => !page.includes(squeezed(name + value)))).toEqual([]);
});

test('positions are exact for every number of buckets', () => {
  const tags = fc.oneof(fc.uint8Array({ minLength: 16, maxLength: 16 }), fc.constant(new Uint8Array(16).fill(255)));
  fc.assert(
    fc.property(tags, fc.integer({ min: 1, max: 2 ** 24 }), (tag, m) => {
      expect([0, 1].map((half) => entries.positionOf(tag, 0, half, m))).toEqual(model.positionsOf(tag, m));
    }),
    { seed: 1, numRuns: 500 },
  );
});

describe('opening two buckets', () => {
  const bucket = (...parts) => Buffer.concat(parts, 128);
  const text = (record) => record && Buffer.from(record).toString();

  test('takes the first match, half 0 first', () => {
    const other = model.entryOf(secret, 'Sweden');
    expect(text(open(bucket(other, entry), bucket(entry)))).toBe('Sweden');
    expect(text(open(bucket(), bucket(entry)))).toBe('Norway');
  });

  test('stops at a zero tag, and at an entry that overruns its bucket', () => {
    expect(open(bucket(Buffer.alloc(20), entry), bucket())).toBeUndefined();
    for (const length of [101, 2 ** 31 - 1]) {
      expect(text(open(bucket(secret.tag, model.integer(length, 4)), bucket(entry)))).toBe('Norway');
    }
    expect(open(bucket(secret.tag, model.integer(100, 4)), bucket(entry))).toHaveLength(100);
  });

  test('finds nothing in noise', () => {
    const random = seeded('noise');
    for (let i = 0; i < 200; i++)
      expect(open(random(256).map((byte, at) => (at % 20 > 16 ? 0 : byte)))).toBeUndefined();
  });
});

const shelfOf = (...sizes) => Buffer.concat(sizes.map((size) => model.integer(size, 4)));

test.each([
  ['a later format', (bytes) => bytes.writeUInt16LE(3, 0), 'VERSION'],
  ['no format', (bytes) => bytes.writeUInt16LE(0, 0), 'BAD_MESSAGE'],
  ['an unknown flag', (bytes) => bytes.writeUInt16LE(32, 2), 'BAD_MESSAGE'],
  ['no buckets', (bytes) => bytes.writeUInt32LE(0, 4), 'BAD_MESSAGE'],
  ['too many buckets', (bytes) => bytes.writeUInt32LE(2 ** 24 + 1, 4), 'LIMIT'],
  ['an odd bucket', (bytes) => bytes.writeUInt32LE(65, 8), 'BAD_MESSAGE'],
  ['a huge bucket', (bytes) => bytes.writeUInt32LE(2 ** 23, 8), 'LIMIT'],
  ['a huge total', (bytes) => bytes.writeBigUInt64LE(((2n ** 20n) << 32n) + 2n ** 20n, 4), 'LIMIT'],
  ['too many records', (bytes) => bytes.writeBigUInt64LE(2n ** 41n, 12), 'LIMIT'],
  ['a sequence past 2^53', (bytes) => bytes.writeBigUInt64LE(2n ** 53n, 20), 'BAD_MESSAGE'],
  ['a time that is no date', (bytes) => bytes.writeBigUInt64LE(2n ** 53n - 1n, 28), 'BAD_MESSAGE'],
  ['no shards', (bytes) => bytes.writeUInt32LE(0, 164), 'BAD_MESSAGE'],
  ['too many shards', (bytes) => bytes.writeUInt32LE(1025, 164), 'LIMIT'],
  ['shards that are no subtrees', (bytes) => bytes.writeUInt32LE(3, 164), 'BAD_MESSAGE'],
  ['a shelf of no width', (bytes) => bytes.set(shelfOf(8, 0, 8), 168), 'BAD_MESSAGE'],
  ['a shelf with no stripes', (bytes) => bytes.set(shelfOf(8, 64, 0), 168), 'BAD_MESSAGE'],
  ['a shelf with empty stripes', (bytes) => bytes.set(shelfOf(8, 64, 9), 168), 'BAD_MESSAGE'],
  ['a shelf with too many stripes', (bytes) => bytes.set(shelfOf(2000, 64, 1025), 168), 'LIMIT'],
  ['a shelf whose runs are too long', (bytes) => bytes.set(shelfOf(100, 2 ** 20, 65), 168), 'LIMIT'],
  ['a root for no shelf', (bytes) => bytes.writeUInt8(1, 180), 'BAD_MESSAGE'],
  ['ranges of no kind', (bytes) => bytes.writeUInt16LE(17, 2), 'BAD_MESSAGE'],
  ['pages without ranges', (bytes) => bytes.writeUInt32LE(1, 248), 'BAD_MESSAGE'],
  ['an index without ranges', (bytes) => bytes.writeUInt32LE(1, 252), 'BAD_MESSAGE'],
  ['a name that is not UTF-8', (bytes) => bytes.writeUInt8(0xff, 256), 'BAD_MESSAGE'],
  ['a name with a line end', (bytes) => bytes.writeUInt8(10, 257), 'BAD_MESSAGE'],
])('a manifest with %s is refused', (_, spoil, code) => {
  const bytes = Buffer.from(manifestBytes);
  spoil(bytes);
  expect(() => format.decodeManifest(bytes)).toThrow(expect.objectContaining({ code }));
});

test('a cut manifest, and the metadata of another version, are refused', () => {
  for (const length of [0, 1, 30, 256])
    expect(() => format.decodeManifest(manifestBytes.subarray(0, length))).toThrow(/malformed/);
  expect(() =>
    format.decodeMetadata(kernels, format.decodeManifest(manifestBytes), Buffer.from('{"price":6}')),
  ).toThrow(expect.objectContaining({ code: 'INTEGRITY' }));
});

test.each([
  ['noise', Buffer.from('no deflate stream')],
  ['a cut stream', deflateSync('some text').subarray(0, 6)],
  ['a byte past 64 MiB', deflateSync(Buffer.alloc(2 ** 26 + 1), { level: 1 })],
])('inflating %s is BAD_TABLE', (_, record) =>
  expect(entries.inflate(record)).rejects.toMatchObject({ code: 'BAD_TABLE' }),
);
