import { expect, test } from 'vitest';
import { recordsOfFile } from '../../src-ts/deck/build/file.js';
import { collectEntries } from '../../src-ts/records/iterables.js';
import { Work } from '../../src-ts/util/work.js';
import { refused } from '../table/support.js';
import { textsIn } from './support.js';

const LIMITS = { recordBytes: () => 200 };
const saved = (form, limits = LIMITS) =>
  recordsOfFile(new URL(`../table/fixtures/${form}.table`, import.meta.url), {}, limits, new Work({}));

test('keys come out distinct and in normal form, and records remember their place', async () => {
  const entries = [
    ['E\u0301', 'old'],
    ['b', 'kept'],
    ['\u00e9', 'new'],
  ];
  const read = await collectEntries('entries', entries, { ignoreCase: true, duplicates: 'last' }, LIMITS, new Work({}));
  expect([textsIn(read.keys), textsIn(read.records)]).toEqual([
    ['b', '\u00e9'],
    ['kept', 'new'],
  ]);
  expect([read.describe(1), read.records.totalBytes]).toEqual(['position 2', 7]);
});

test('a saved table gives its records back, unless it has keys', async () => {
  expect(textsIn((await saved('records')).records)).toEqual(['', 'żółw', 'x'.repeat(100)]);
  expect([...(await saved('rows')).records.at(2)]).toEqual([8, 9, 10, 11]);
  await refused(saved('keyed'), 'BAD_TABLE', /keyed\.table: .* give its source file/);
  await refused(saved('records', { recordBytes: () => 99 }), 'LIMIT', 'position 2');
});
