import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Table } from '../../src-ts/deck/build/table.js';
import { locateKey, unmaskRecord } from '../../src-ts/deck/client/keyed.js';
import { loadTableKernels } from '../../src-ts/kernels/generated/table.js';
import { concat } from '../../src-ts/util/bytes.js';
import { BACKENDS } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';
import { reseed } from '../support/fixed-random.js';
import { locate, lookup, mask, rowOf, textAt, xor } from './model.js';
import { refused } from './support.js';

vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));
beforeEach(() => reseed('keyed'));
afterEach(() => vi.unstubAllEnvs());

const numbered = (count) => Array.from({ length: count }, (_, i) => [`key ${i}`, `record ${i * i}`]);

/** A lookup as the receiver makes it. */
function receive(kernels, table, key) {
  const { indices, maskKey } = locateKey(kernels, table.layout, key);
  const record = unmaskRecord(kernels, table.layout, concat([...indices].map((i) => rowOf(table, i))), maskKey);
  return record && Buffer.from(record).toString();
}

describe.each(BACKENDS)('on %s', async (backend) => {
  const kernels = await loadTableKernels(backend);
  beforeEach(() => void vi.stubEnv('HELIX_OT_BACKEND', backend));

  test('keys of every length hash as in the model, alone and in a batch', () => {
    const random = seeded('lengths');
    const salt = random(16);
    const lengths = [...Array(200).keys(), ...Array(7).fill(9), ...Array(5).fill(97), ...Array(6).fill(300), 0, 0];
    const keys = lengths.map(random);
    let end = 0;
    const ends = Uint32Array.from(lengths, (length) => (end += length));
    for (const segment of [1, 11, 410_011, 0x2aaaaaaa]) {
      const [indices, maskKeys] = [new Uint32Array(3 * keys.length), new Uint8Array(32 * keys.length)];
      const flat = misaligned(concat(keys));
      expect(kernels.keyedLocateBatch(indices, maskKeys, salt, segment, flat, end, ends, keys.length)).toBe(0);
      const expected = keys.map((key) => locate(salt, 3 * segment, key));
      const alone = keys.map((key) => locateKey(kernels, { salt, rows: 3 * segment }, key));
      expect([...indices]).toEqual(expected.flatMap((key) => key.indices));
      expect(alone.flatMap((key) => [...key.indices])).toEqual([...indices]);
      expect(hex(maskKeys)).toBe(expected.map((key) => hex(key.maskKey)).join(''));
      expect(alone.map((key) => hex(key.maskKey)).join('')).toBe(hex(maskKeys));
    }
  });

  test.each([1, 2, 3, 5, 7, 8, 9, 255, 256, 257, 1000])('%i keys all read back, and others miss', async (count) => {
    const entries = numbered(count);
    const table = await Table.fromEntries(entries);
    expect(table).toMatchObject({ kind: 'keyed', count, rows: 3 * Math.ceil((Math.floor(1.23 * count) + 32) / 3) });
    const records = entries.map(([, record]) => record);
    expect(entries.map(([key]) => textAt(table, key))).toEqual(records);
    expect(entries.map(([key]) => receive(kernels, table, key))).toEqual(records);
    expect(entries.filter(([key]) => receive(kernels, table, `${key} `) !== undefined)).toEqual([]);
  });

  test('any wrong bit among the zero bytes is a miss, and an impossible length is an error', () => {
    const random = seeded('cheat');
    const [maskKey, a, b] = [random(32), random(24), random(24)];
    const open = (plain) =>
      unmaskRecord(kernels, { rowBytes: 24 }, concat([a, b, [a, b].reduce(xor, mask(maskKey, plain))]), maskKey);
    const plain = Buffer.concat([Buffer.alloc(16), Buffer.from([4, 0, 0, 0, 9, 8, 7, 0])]);
    expect(open(plain)).toEqual(Uint8Array.of(9, 8, 7, 0));
    for (let bit = 0; bit < 128; bit++) {
      expect(open(Buffer.from(plain).fill(1 << (bit & 7), bit >> 3, (bit >> 3) + 1))).toBeUndefined();
    }
    for (const length of [5, 2 ** 31, 2 ** 32 - 1]) {
      plain.writeUInt32LE(length, 16);
      expect(() => open(plain)).toThrow(expect.objectContaining({ code: 'BAD_TABLE', party: 'sender' }));
    }
  });

  test('reading back notices any changed byte of a row', async () => {
    const table = await Table.fromEntries([
      ['key', 'abc'],
      ['other', 'longer'],
    ]);
    const { indices, maskKey } = locateKey(kernels, table.layout, 'key');
    const { bytes, rows, rowBytes } = table;
    const record = [Buffer.from('abc'), 3, Uint32Array.of(3)];
    const verify = () =>
      kernels.keyedVerify(new Uint8Array(rowBytes), bytes, rows, rowBytes, indices, maskKey, ...record, 1);
    expect(verify()).toBe(0);
    for (let at = 0; at < rowBytes; at++) {
      bytes[indices[at % 3] * rowBytes + at] ^= 1;
      expect(verify()).toBe(-1);
      bytes[indices[at % 3] * rowBytes + at] ^= 1;
    }
  });

  test('kernels refuse rows, keys and ends that are out of range', () => {
    const words = (...values) => Uint32Array.from(values);
    const bytes = (length) => new Uint8Array(length);
    const place = (home, end) =>
      kernels.keyedPlace(bytes(66), 3, 22, words(home), bytes(32), bytes(3), 3, words(end), 1);
    expect([place(2, 2), place(3, 2), place(2, 3), place(2, 4)]).toEqual([0, -1, -1, -1]);
    expect(kernels.keyedLocateBatch(new Uint32Array(6), bytes(64), bytes(16), 1, bytes(4), 4, words(3, 2), 2)).toBe(-1);
    expect(kernels.peelLinkVartime(new Uint32Array(12), 3, words(0, 1, 3), 0, 1)).toBe(-1);
    const peel = (...cell) => kernels.peelVartime(words(0, 0, 0, 0), words(...cell), words(0), 1, words(0), 1, 9);
    expect([peel(1, 1, 0, 0), peel(1, 0, 1, 0), peel(1, 0, 0, 1)]).toEqual([-1, -1, -1]);
    expect(kernels.peelSolveVartime(bytes(20), 20, words(2 ** 32 - 1, 0, 1, 0), words(0), 1, 0, 1)).toBe(-1);
  });

  test('builds that overlap do not disturb each other', async () => {
    const sizes = backend === 'js' ? [700, 400] : [20_000, 9000];
    for (const table of await Promise.all(sizes.map((count) => Table.fromEntries(numbered(count))))) {
      for (let i = 0; i < table.count; i += 37) expect(textAt(table, `key ${i}`)).toBe(`record ${i * i}`);
    }
  });
});

test('all back ends build the same bytes from the same randomness', async () => {
  const built = new Set();
  for (const backend of BACKENDS) {
    vi.stubEnv('HELIX_OT_BACKEND', backend);
    reseed('same');
    built.add(hex((await Table.fromEntries(numbered(300))).bytes));
  }
  expect(built.size).toBe(1);
});

test('a salt that does not peel is replaced', async () => {
  // A build draws numbers to match keys, a version, and then salts to peel. Under this seed's first, two keys share all rows.
  const random = seeded('keyed');
  const [, , firstSalt] = [random(256), random(16), random(16)];
  const seen = new Map();
  let pair;
  for (let i = 0; !pair; i++) {
    const rows = String(locate(firstSalt, 36, `${i}`).indices);
    if (seen.has(rows)) pair = [seen.get(rows), `${i}`];
    seen.set(rows, `${i}`);
  }
  const table = await Table.fromEntries(pair.map((key) => [key, key]));
  expect(hex(table.layout.salt)).toBe(hex(random(16)));
  expect(pair.map((key) => textAt(table, key))).toEqual(pair);
});

test('no row is blank or repeats another, even where all records are empty', async () => {
  const table = await Table.fromEntries(numbered(500).map(([key]) => [key, '']));
  const rows = new Set(Array.from({ length: table.rows }, (_, i) => hex(rowOf(table, i))));
  expect(rows.add('00'.repeat(20)).size).toBe(table.rows + 1);
});

test('empty, zero-ending and longest records come back exactly', async () => {
  const records = [[], [0], [1, 0, 0], seeded('long')(2 ** 20 - 20)].map((record) => Buffer.from(record));
  const table = await Table.fromEntries(records.map((record, i) => [new Uint8Array(i), record]));
  expect(table.rowBytes).toBe(2 ** 20);
  for (const [i, record] of records.entries()) expect(lookup(table, new Uint8Array(i)).equals(record)).toBe(true);
});

describe('keys', async () => {
  const kernels = await loadTableKernels();

  test('strings are compared in NFC, and bytes as they are', async () => {
    const table = await Table.fromEntries([
      ['Cafe\u0301', 'text'],
      [Buffer.from('e\u0301'), 'bytes'],
    ]);
    const keys = ['Caf\u00e9', 'Cafe\u0301', Buffer.from('Caf\u00e9'), 'caf\u00e9', Buffer.from('e\u0301'), 'e\u0301'];
    expect(keys.map((key) => receive(kernels, table, key))).toEqual([
      'text',
      'text',
      'text',
      undefined,
      'bytes',
      undefined,
    ]);
  });

  test.each([
    ['Straße', 'STRASSE', 'STRA\u1e9eE'],
    ['ΟΔΟΣ', 'οδος', 'οδοσ'],
    ['ÉCOLE', 'e\u0301cole'],
    ['\u0390', '\u03aa\u0301'],
    ['\u1fb4', '\u03b1\u0345\u0301', '\u0386\u0399'],
  ])('ignoring case, %s is found in every spelling', async (...spellings) => {
    const table = await Table.fromEntries([[spellings[0], 'found']], { ignoreCase: true });
    for (const spelling of spellings) expect(receive(kernels, table, spelling)).toBe('found');
    expect(receive(kernels, table, 'ecole')).toBeUndefined();
  });

  test('a bad key is a TypeError on both sides', async () => {
    const { layout } = await Table.fromEntries(numbered(1));
    for (const key of [7, undefined, null, ['a'], 'lone \ud800']) {
      expect(() => locateKey(kernels, layout, key)).toThrow(TypeError);
      await expect(Table.fromEntries([[key, '']])).rejects.toThrow(TypeError);
    }
  });

  test('the bytes of a key are left alone', () => {
    const key = Uint8Array.of(1, 2, 3);
    locateKey(kernels, { salt: new Uint8Array(16), rows: 33 }, key);
    expect(key).toEqual(Uint8Array.of(1, 2, 3));
  });
});

describe('duplicates', () => {
  test('are refused by place, and never by key', async () => {
    const entries = [...'qzqzqzq'].map((key) => [`secret ${key}`, '']);
    const building = Table.fromEntries(entries);
    await refused(building, 'BAD_TABLE', /position 2 repeats the key of position 0; set the duplicates/);
    await expect(building).rejects.not.toThrow(/secret/);
  });

  test('include other spellings of one key', async () => {
    await refused(
      Table.fromEntries([
        ['\u00e9', ''],
        ['e\u0301', ''],
      ]),
      'BAD_TABLE',
      'duplicate keys:',
    );
    await refused(
      Table.fromEntries(
        [
          ['a', ''],
          ['A', ''],
        ],
        { ignoreCase: true },
      ),
      'BAD_TABLE',
      'ignoring case',
    );
  });

  test('are settled as a Map would', async () => {
    const settle = { first: (all) => all[0], last: (all) => all.at(-1), group: (all) => JSON.stringify(all) };
    const entry = fc.tuple(fc.nat(300).map(String), fc.string({ unit: 'grapheme' }));
    const entries = fc.array(entry, { minLength: 1, maxLength: 700, size: 'max' });
    const property = fc.asyncProperty(entries, fc.constantFrom(...Object.keys(settle)), async (given, duplicates) => {
      const groups = new Map();
      for (const [key, record] of given) groups.set(key, [...(groups.get(key) ?? []), record]);
      const table = await Table.fromEntries(given, { duplicates });
      expect(table.count).toBe(groups.size);
      expect([...groups.keys()].map((key) => textAt(table, key))).toEqual([...groups.values()].map(settle[duplicates]));
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test('a dropped record does not widen the rows', async () => {
    const table = await Table.fromEntries(
      [
        ['a', 'x'.repeat(999)],
        ['a', 'y'],
      ],
      { duplicates: 'last' },
    );
    expect(table.rowBytes).toBe(21);
  });

  test('a group must fit a row, and be text', async () => {
    const entries = [['a', ''], ...Array(3).fill(['b', 'x'.repeat(400_000)])];
    await refused(
      Table.fromEntries(entries, { duplicates: 'group' }),
      'LIMIT',
      'group of records that starts at position 1',
    );
    await expect(Table.fromEntries([['a', new Uint8Array(1)]], { duplicates: 'group' })).rejects.toThrow(TypeError);
  });
});
