// Writes random tables as people and spreadsheets do. A file may be refused, with its cure, but it is never misread.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TABLE_LIMITS } from '../../src-ts/deck/build/limits.js';
import { collectText } from '../../src-ts/records/read.js';
import { Work } from '../../src-ts/util/work.js';
import { textsIn } from './support.js';

const FILES = 5000;
const NAMES = ['id', 'name', 'price', 'town', 'note'];
const WORDS = ['ant', 'Bo Dahl', 'Total', 'café', 'Smith, J', 'a;b', '3" pipe', 'two\nlines', 'n/a'];
const CELLS = {
  word: (n) => WORDS[n % WORDS.length],
  sparse: (n) => (n % 3 ? '' : WORDS[n % 4]),
  figure: (n) => ['7', '012', '1,300', '12.50', '-4'][n % 5],
  year: (n) => `${1990 + (n % 30)}`,
  code: (n) => `A-${n}`,
};
const KEYS = { figure: (i) => `0${i + 1}`, code: (i) => `K-${i}`, word: (i) => `key${'abcdefgh'[i]}` };
const DRESSES = [(key) => `${key} `, (key) => `\u202a${key}\u202c`, (key) => `="${key}"`, (key) => `\ufeff${key}`];
const TOPS = [[], [], [], [['Stock']], [['Stock'], []], [['Stock 2024'], ['As of May'], []], [['By', 'Ada'], []]];
TOPS.push([['Stock'], ['By', 'Ada'], ['On', '1 May'], []], [['By', 'Ada']]);

const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, arbitrary);
const row = fc.record({
  numbers: fc.array(fc.nat(99), { minLength: 4, maxLength: 4 }),
  afterGap: rarely(fc.constant(true)),
  remark: rarely(fc.constantFrom('sold', 'call 12')),
  dress: rarely(fc.constantFrom(...DRESSES)),
});
const file = fc.record({
  keyKind: fc.constantFrom(...Object.keys(KEYS)),
  kinds: fc.array(fc.constantFrom(...Object.keys(CELLS)), { minLength: 1, maxLength: 4 }),
  rows: fc.array(row, { minLength: 2, maxLength: 8 }),
  top: fc.constantFrom(...TOPS),
  spare: fc.constantFrom(0, 0, 1, 2),
  padded: fc.boolean(),
  delimiter: fc.constantFrom(',', ';', '\t', '|'),
  end: fc.constantFrom('\n', '\r\n', '\r'),
  key: fc.constantFrom('id', undefined),
});

function spell({ keyKind, kinds, rows, top, spare, padded, delimiter, end }) {
  const names = NAMES.slice(0, kinds.length + 1);
  const columns = names.length + spare;
  const quoted = (cell) => (cell.includes(delimiter) || /["\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const lineOf = (cells, pad) =>
    (pad ? Array.from({ length: columns }, (_, i) => cells[i] ?? '') : cells).map(quoted).join(delimiter);

  // Notes as wide as the table are a table themselves, and no reader could tell.
  const above = top.filter((cells) => cells.length < names.length);
  const lines = [...above.map((cells) => lineOf(cells, padded)), lineOf(names, true)];
  const expected = rows.map(({ numbers, afterGap, remark, dress = (key) => key }, i) => {
    const key = KEYS[keyKind](i);
    const cells = [dress(key), ...kinds.map((kind, column) => CELLS[kind](numbers[column]))];
    const record = Object.fromEntries(names.map((name, column) => [name, cells[column]]));
    if (remark && spare) record[`column ${cells.push(remark)}`] = remark;
    lines.push(...(afterGap ? [lineOf([], padded)] : []), lineOf(cells, true));
    return { key, record: JSON.stringify(record) };
  });
  return { text: lines.join(end) + end, expected, headerLine: above.length + 1 };
}

async function read(text, options) {
  const start = Buffer.from(text);
  const { keys, records } = await collectText(
    { path: 'a.csv', start, chunks: [start] },
    options,
    TABLE_LIMITS,
    new Work({}),
  );
  return { keys: keys && textsIn(keys), records: textsIn(records) };
}

test(`none of ${FILES} random files is misread, and few are refused`, async () => {
  const misread = [];
  let refusals = 0;
  for (const sample of fc.sample(file, { seed: 1, numRuns: FILES, unbiased: true })) {
    const { text, expected, headerLine } = spell(sample);
    const { key, delimiter } = sample;
    const result = await read(text, { key }).catch((error) => {
      expect(error.message, text).toMatch(/(headerLine|delimiter)( or \w+)? option/);
      refusals++;
      return read(text, { key, headerLine, delimiter });
    });
    const right = { keys: key && expected.map(({ key }) => key), records: expected.map(({ record }) => record) };
    if (JSON.stringify(result) !== JSON.stringify(right)) misread.push(`${key} ${text}`);
  }
  expect(misread).toEqual([]);
  expect(refusals).toBeLessThan(FILES / 5);
}, 60_000);
