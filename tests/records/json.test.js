import fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectArray } from '../../src-ts/records/json/select.js';
import { refused } from '../table/support.js';
import { reader } from './support.js';

const read = reader();

test('GeoJSON gives its features', async () => {
  const peaks = '{"bbox": [0, 1], "features": [\n{"properties": {"peak": "K2"}},\n{"properties": {"peak": "Eiger"}}]}';
  expect(await read('a.geojson', peaks)).toMatchObject({ keys: undefined, lines: [2, 3], warnings: [] });
  expect((await read('a.geojson', peaks, { key: 'properties.peak' })).keys).toEqual(['K2', 'Eiger']);
});

test.each([
  '{"bbox": [0, 1],\n"peaks": [{"id": 1}], "page": 1}',
  '{"ok": true,\n"body": {"hits": [{"id": 1}]}}',
  '{"errors": [],\n"data": [{"id": 1}]}',
  '{\n"domains": ["a.test"]}',
])('a wrapper is refused, until rows settles it (%#)', async (content) => {
  await refused(read('a.json', content), 'BAD_TABLE', /line 2 .*rows option/);
  expect((await read('a.json', content, { rows: '' })).keys).toEqual(Object.keys(JSON.parse(content)));
  await refused(read('a.json', content, { key: 'id' }), 'BAD_TABLE', 'rows option');
});

test('rows reads an array of any size, and the refusal of one as a record names it', async () => {
  const content = JSON.stringify({ body: { hits: Array(40).fill({ text: 'x'.repeat(40_000) }) } });
  await refused(read('a.json', content), 'LIMIT', 'rows option');
  expect((await read('a.dat', content, { rows: 'body.hits' })).records).toHaveLength(40);
});

test.each([
  ['{"a": {"b": 1}, "b": [1]}', 'no array at "a.b"'],
  ['[{"a": {"b": [1]}}]', 'no array at "a.b"'],
  ['{"a": {"b": [1]}', 'cut short'],
  ['{"a": {"b": [1]}}\n{"a": {"b": [2]}}', 'goes on at line 2'],
])('rows refuses %s', (content, message) => refused(read('a.json', content, { rows: 'a.b' }), 'BAD_TABLE', message));

test('the array that is selected is the one that JSON.parse finds, whatever is around it', async () => {
  const noise = fc.oneof(fc.jsonValue(), fc.constantFrom('"b":[', '\\', { a: { b: [0] } }, { b: [0] }));
  const property = fc.asyncProperty(noise, fc.array(noise), noise, fc.nat(60), async (before, b, after, cut) => {
    const json = JSON.stringify({ before, a: { before, b, after }, after }, null, cut % 2);
    let kept = '';
    for await (const piece of selectArray([json.slice(0, cut), json.slice(cut)], 'a.b')) kept += piece;
    expect(JSON.parse(kept)).toEqual(JSON.parse(json).a.b);
    expect(kept.split('\n')).toHaveLength(json.split('\n').length);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  ['{"a": {"b": "path"}}', 'a.b', 'path'],
  ['{"a": {"b": "path"}, "a.b": "own"}', 'a.b', 'own'],
  ['{"A": {"b.c": {"d": "mixed"}}}', 'a.b.c.d', 'mixed'],
  ['{"a": [0, {"b": 12345678901234567891}]}', 'a.1.b', '12345678901234567891'],
  ['{"a": 1, "a": 1.50}', 'a', '1.50'],
])('%s has at %s the key and value %s', async (row, path, text) => {
  expect(await read('a.jsonl', row, { key: path, value: path })).toMatchObject({ keys: [text], records: [text] });
});

test('a value that is not a string stays JSON, in a group and in a map too', async () => {
  const rows = '{"k": "a", "v": "x"}\n{"k": "a", "v": {"n": 1.0}}';
  expect((await read('a.jsonl', rows, { key: 'k', value: 'v', duplicates: 'group' })).records).toEqual([
    '["x",{"n":1.0}]',
  ]);
  expect(await read('a.json', '{"a": {"v": null}}', { value: 'v' })).toMatchObject({ keys: ['a'], records: ['null'] });
});

test.each([
  ['a.jsonl', '{"id": 1, "x": -Infinity}', {}, 'NaN and Infinity are not JSON'],
  ['a.json', '[{"x": NaN}]', {}, 'NaN and Infinity are not JSON'],
  ['a.jsonl', '{"x": "NaN"', {}, 'one whole value on each line'],
  ['a.json', '// Export\n[1]', {}, 'comment option to "//"'],
  ['a.jsonl', '# Export\n1', {}, 'comment option to "#"'],
  ['a.jsonl', '{"a": {"c": 1}}', { key: 'a.b' }, 'no column "b"; the columns are "c"'],
  ['a.jsonl', '{"a": [1]}', { value: 'a.length' }, 'no column "length"'],
  ['a.jsonl', '{"a": 1}', { value: 'constructor' }, 'no column "constructor"'],
  ['a.jsonl', '{"a": "\\ud800"}', { value: 'a' }, 'lone surrogate'],
])('fault %# in %s names its cause', (name, content, options, message) =>
  refused(read(name, content, options), 'BAD_TABLE', message),
);

test('comment and trim apply to JSON, and an array on one line of JSON Lines is in doubt', async () => {
  const content = '// Export\n[\n  // "one,\n  {"id": "a "}\n]';
  const options = { key: 'id', comment: '//' };
  expect((await read('a.json', content, { ...options, value: 'id', trim: true })).records).toEqual(['a']);
  await refused(read('a.jsonl', '[1, 2]'), 'BAD_TABLE', 'format option to json');
  expect((await read('a.jsonl', '[1, 2]', { format: 'jsonl' })).records).toEqual(['[1,2]']);
});
