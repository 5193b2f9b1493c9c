import { describe, expect, test } from 'vitest';
import { Table } from '../../src-ts/deck/build/table.js';
import { recordOf } from '../../src-ts/deck/format/framing.js';
import { hex, misaligned, seeded } from '../support/bytes.js';
import { recordsOf, rowOf, textAt, textsOf } from './model.js';
import { refused } from './support.js';

function* counting(count, make) {
  for (let i = 0; i < count; i++) yield make(i);
}

test('rows are served in place, under a fresh version', async () => {
  const rows = seeded('rows')(60);
  const [table, again] = [await Table.fromRows(rows, 12), await Table.fromRows(rows, 12)];
  expect(table).toMatchObject({ kind: 'indexed', count: 5, rows: 5, rowBytes: 12, padding: { share: 0 } });
  expect(table.bytes).toBe(rows);
  expect(table.version).toMatch(/^[0-9a-f]{32}$/);
  expect(again.version).not.toBe(table.version);
  expect(recordOf(table.layout, rowOf(table, 4))).toEqual(rows.slice(48));
});

test('empty, zero-ending and longest records come back exactly', async () => {
  const records = ['', 'żółw 🐢', Uint8Array.of(1, 0, 0), Uint8Array.of(0), seeded('long')(2 ** 20 - 4)];
  const table = await Table.fromRecords(records);
  expect(table.rowBytes).toBe(2 ** 20);
  expect(recordsOf(table).map(hex)).toEqual(records.map(hex));
  expect(records.map((_, i) => hex(recordOf(table.layout, misaligned(rowOf(table, i)))))).toEqual(records.map(hex));
});

test.each([1, 255, 256, 257, 513])('%i records keep their order, from one reused buffer', async (count) => {
  const buffer = Buffer.alloc(4);
  const table = await Table.fromRecords(counting(count, (i) => buffer.subarray(0, buffer.write(`${i}`))));
  expect(textsOf(table)).toEqual([...counting(count, String)]);
});

test('entries may come from a Map or an async generator', async () => {
  async function* cursor() {
    yield ['a', '1'];
  }
  for (const entries of [new Map([['a', '1']]), cursor()])
    expect(textAt(await Table.fromEntries(entries), 'a')).toBe('1');
});

test('a row that claims too long a record is blamed on the sender', () => {
  for (const row of [
    [2, 0, 0, 0, 1],
    [255, 255, 255, 255, 1],
    [0, 0],
  ]) {
    expect(() => recordOf({ form: 'records' }, Uint8Array.from(row))).toThrow(
      expect.objectContaining({ code: 'BAD_TABLE', party: 'sender' }),
    );
  }
});

test.each([
  [RangeError, /empty/, () => Table.fromRows(new Uint8Array(), 4)],
  [RangeError, /multiple of 4/, () => Table.fromRows(new Uint8Array(6), 4)],
  [RangeError, /rowBytes/, () => Table.fromRows(new Uint8Array(6), 0)],
  [RangeError, /rowBytes/, () => Table.fromRows(new Uint8Array(2 ** 20 + 1), 2 ** 20 + 1)],
  [TypeError, /rows/, () => Table.fromRows([1], 1)],
  [RangeError, /empty/, () => Table.fromRecords([])],
  [TypeError, /iterable/, () => Table.fromRecords('abc')],
  [TypeError, /a record/, () => Table.fromRecords([{}])],
  [TypeError, /surrogates/, () => Table.fromRecords(['\udc00'])],
  [TypeError, /signal/, () => Table.fromRecords([''], { signal: 1 })],
  [RangeError, /empty/, () => Table.fromEntries(new Map())],
  [TypeError, /iterable/, () => Table.fromEntries({ a: 'b' })],
  [TypeError, /pair/, () => Table.fromEntries(['ab'])],
  [TypeError, /ignoreCase/, () => Table.fromEntries([['a', 'b']], { ignoreCase: 'no' })],
  [RangeError, /duplicates/, () => Table.fromEntries([['a', 'b']], { duplicates: 'merge' })],
])('bad argument %#', async (type, message, call) => {
  await expect(call()).rejects.toThrow(type);
  await expect(call()).rejects.toThrow(message);
});

describe('limits', () => {
  test('a record or key one byte too long is refused, not cut', async () => {
    await refused(Table.fromRecords(['', new Uint8Array(2 ** 20 - 3)]), 'LIMIT', /position 1 .* 1,048,572 bytes/);
    await refused(Table.fromRecords(['é'.repeat(2 ** 19)]), 'LIMIT', 'position 0');
    await refused(Table.fromEntries([['a', new Uint8Array(2 ** 20 - 19)]]), 'LIMIT', '1,048,556 bytes');
    await refused(Table.fromEntries([['k'.repeat(2 ** 16 + 1), '']]), 'LIMIT', /key at position 0 .* 65,536/);
    expect((await Table.fromEntries([['k'.repeat(2 ** 16), '']])).count).toBe(1);
  });

  test('endless input stops at the first record past 4 GiB, and names the one that set the width', async () => {
    let taken = 0;
    const records = counting(Infinity, (i) => new Uint8Array(taken++ && i === 7 ? 2 ** 20 - 4 : 1));
    await refused(Table.fromRecords(records), 'LIMIT', /4 GiB.*position 7/);
    expect(taken).toBe(4097);
  });

  test('the size is checked again once duplicates are settled', async () => {
    const entries = counting(4000, (i) => [`${i}`, i === 9 ? 'x'.repeat(1_000_000) : '']);
    await refused(Table.fromEntries(entries, { duplicates: 'first' }), 'LIMIT', /4 GiB.*position 9/);
  });

  test('more than 2^31 rows are refused', async () => {
    await refused(Table.fromRows(new Uint8Array(2 ** 31 + 1), 1), 'LIMIT', '2,147,483,648 rows');
  });
});

describe('padding', () => {
  const paddingOf = async (lengths) =>
    (await Table.fromRecords(lengths.map((length) => new Uint8Array(length)))).padding;

  test('is reported', async () => {
    expect(await paddingOf([10, 40, 20, 30, 25])).toEqual({ share: 0.375, typicalBytes: 25, longestBytes: 40 });
    expect(await paddingOf([0, 0])).toEqual({ share: 0, typicalBytes: 0, longestBytes: 0 });
    expect(await paddingOf([500])).toEqual({ share: 0, typicalBytes: 500, longestBytes: 500 });
  });

  test('names an outlier, even where it has company', async () => {
    expect((await paddingOf([10, 900, 12])).outlier).toEqual({ position: 1, othersBytes: 12 });
    expect((await paddingOf([...Array(500).fill(20), 800, 900])).outlier).toEqual({ position: 501, othersBytes: 20 });
    expect((await paddingOf([500, 900, 600])).outlier).toBeUndefined();
    expect((await paddingOf([1, 30, 2])).outlier).toBeUndefined();
  });

  test('places the outlier in the input, whatever was dropped before it', async () => {
    const entries = [
      ['a', ''],
      ['a', ''],
      ['b', 'x'.repeat(200)],
    ];
    expect((await Table.fromEntries(entries, { duplicates: 'last' })).padding.outlier.position).toBe(2);
  });
});

describe('a long build', () => {
  const entries = () => counting(100_000, (i) => [`${i}`, `${i}`]);

  test('lets timers run in its midst, and takes each phase to its end', async () => {
    const last = new Map();
    const interrupted = new Set();
    const timer = setInterval(() => interrupted.add([...last.keys()].at(-1)));
    await Table.fromEntries(entries(), { onProgress: ({ phase, done, total }) => last.set(phase, done === total) });
    clearInterval(timer);
    expect([...last]).toEqual([
      ['read', true],
      ['peel', true],
      ['fill', true],
      ['verify', true],
    ]);
    expect(interrupted.size).toBeGreaterThan(1);
  });

  test.each(['read', 'peel', 'fill', 'verify'])('stops when it is aborted in %s', async (when) => {
    const controller = new AbortController();
    const reason = new Error('enough');
    const onProgress = ({ phase }) => phase === when && controller.abort(reason);
    await expect(Table.fromEntries(entries(), { signal: controller.signal, onProgress })).rejects.toBe(reason);
  });
});
