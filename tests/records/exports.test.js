// What real exports contain. Each file has one sensible reading, or is refused with the line and the option that settles it.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Table } from '../../src-ts/deck/build/table.js';
import { scratch } from '../support/scratch.js';
import { refused } from '../table/support.js';
import { reader } from './support.js';

const read = reader();
const { path, write } = scratch();
const keysIn = async (...file) => (await read(...file)).keys;

describe('no row is lost', () => {
  test.each([
    'part,maker,shelf\nbolt,Acme,1\nnut,",2\nwasher,",3\nscrew,Borg,4\n',
    'part;shelf;maker\r\nbolt;1;Acme\r\nnut;2;"\r\n\r\nwasher;3;"\r\nscrew;4;Borg',
  ])('to ditto marks (%#)', async (content) => {
    await refused(read('a.csv', content, { key: 'part' }), 'BAD_TABLE', /line 3 .*quotes option/);
    expect(await keysIn('a.csv', content, { key: 'part', quotes: false })).toEqual(['bolt', 'nut', 'washer', 'screw']);
    expect(await keysIn('a.csv', content, { key: 'part', quotes: true })).toEqual(['bolt', 'nut', 'screw']);
  });

  test.each([{}, { key: 'room' }])('to late notes in spare columns, with %o', async (options) => {
    const content =
      'room,guest,,\r\n101,Ames,,\r\n102,Birk,,\r\n,,,\r\n201,Cole,cot,early\r\n202,Dunn,,\r\n203,Eide,,\r\n';
    expect(await read('a.csv', content, options)).toMatchObject({ lines: [2, 3, 5, 6, 7], warnings: [] });
  });

  test.each([
    ['a.csv', 'id,title\n1,a\n,b\n3,c\n \u200b,d\n', [2, 4], 3, 2],
    ['a.jsonl', '{"id":1}\n{"id":2}\n{"type":"metadata"}\n{"id":null}\n{"id":""}\n7', [1, 2], 3, 4],
  ])(
    'for lack of a key in %s, unless that is asked for, and then they are counted',
    async (name, content, lines, at, n) => {
      await refused(
        read(name, content, { key: 'id' }),
        'BAD_TABLE',
        new RegExp(`line ${at} .*missingKey option to skip`),
      );
      expect(await read(name, content, { key: 'id', missingKey: 'skip' })).toMatchObject({
        lines,
        warnings: [expect.stringMatching(`left out ${n} rows .* line ${at}$`)],
      });
    },
  );

  test('and in a keyed table a comment, a total and a footer are rows', async () => {
    expect(await read('a.csv', 'id,n\n# a note,\n1,2\nTotal,2\nSource: us,', { key: 'id' })).toMatchObject({
      keys: ['# a note', '1', 'Total', 'Source: us'],
      warnings: [],
    });
  });
});

describe('a key is what a person sees', () => {
  test.each([
    ['a.csv', 'id,n\n\u202a+15550100\u202c,a\n+15550101\u200b,b\n', ['+15550100', '+15550101']],
    ['a.csv', 'id,n\n="00501",a\n"="" 02134""",b\n\u2066 a\u200eb\u00a0\u2069,c', ['00501', '02134', 'a\u200eb']],
    ['a.csv', '\u200fid,n\n1.0,a', ['1.0']],
    ['a.jsonl', '{"id":101.0}\n{"id":-12345678901234567890.0}\n{"id":7}', ['101', '-12345678901234567890', '7']],
    ['a.jsonl', '{"id":101.0}\n{"id":1.5}', ['101.0', '1.5']],
    ['a.jsonl', '{"id":101.0}\n{"id":"102.0"}', ['101.0', '102.0']],
  ])('in %s (%#)', async (name, content, keys) => expect(await keysIn(name, content, { key: 'id' })).toEqual(keys));

  test('and the record stays as typed', async () => {
    expect(await read('a.txt', '\ufeffalpha\n\ufeffgamma \n', { key: 'line' })).toMatchObject({
      keys: ['alpha', 'gamma'],
      records: ['alpha', '\ufeffgamma '],
    });
    expect((await read('a.jsonl', '{"id":1.0}', { key: 'id' })).records).toEqual(['{"id":1.0}']);
  });

  test.each(['error', 'first', 'last', 'group'])('so two that look alike are refused, under %s', async (duplicates) => {
    const options = { key: 'line', ignoreCase: true, duplicates };
    await refused(read('a.txt', 'b\na\u200b\nA', options), 'BAD_TABLE', /line 3 .*line 2.*trim option/);
    expect(await keysIn('a.txt', 'a\na ', { ...options, trim: false })).toEqual(['a', 'a ']);
    if (duplicates === 'error') return;
    expect(await keysIn('a.txt', 'a\na\u200b ', { ...options, trim: true })).toEqual(['a']);
    expect(await keysIn('a.txt', 'a \nA ', options)).toEqual(['a']);
  });

  test('and a whole number is one key, however it is written', () =>
    refused(read('a.jsonl', '{"id":1}\n{"id":1.0}', { key: 'id' }), 'BAD_TABLE', 'line 2 repeats the key of line 1'));

  test.each(['9.78044E+12', '9,78044E+12', '1e+15'])('so %s is refused as rounded', async (key) => {
    const content = `id;n\n${key};a`;
    await refused(read('a.csv', content, { key: 'id' }), 'BAD_TABLE', /spreadsheet has rounded the key on line 2/);
    expect(await keysIn('a.csv', content, { key: 'id', trim: false })).toEqual([key]);
  });
});

test.each([
  ['a.txt', '# Regions.\n#\n#id\tname\nAA\tOne\n#BB\tTwo', { comment: '#', headerLine: 3 }, ['AA']],
  ['a.csv', '// id,name\nAA,One', { comment: '//', headerLine: 1 }, ['AA']],
  ['a.json', '{"_id":{"$oid":"00aa"},"id":"A"}\n{"id":"B"}\n', {}, ['A', 'B']],
  ['a.json', '{\n "id": "A}"\n}{\n "id": "B"\n}', {}, ['A}', 'B']],
  ['a.json', '["alpha","beta",3]', { key: 'line' }, ['alpha', 'beta', '3']],
  ['a.txt', Buffer.from('\ufeffid\tname\r\nNO\tTromsø\r\n', 'utf16le'), {}, ['NO']],
  ['a.csv.gz', gzipSync(Buffer.from('\ufeffid\nø', 'utf16le').swap16()), {}, ['ø']],
])('%s is read (%#)', async (name, content, options, keys) =>
  expect(await keysIn(name, content, { key: 'id', ...options })).toEqual(keys),
);

test('JSON values one after another are rows without a key too', async () => {
  expect(await read('a.json', '{"a": 1}\n{"a": 2}')).toMatchObject({ keys: undefined, lines: [1, 2] });
  expect((await read('a.json', '"a b" 1\nnull')).records).toEqual(['"a b"', '1', 'null']);
});

test('gzip under another name is called by its own', () =>
  refused(read('a.csv', gzipSync('a,b\n1,2')), 'BAD_TABLE', /is gzip/));

describe('bad input is refused where it is met', () => {
  const progressOf = async (name, content, options, code, message) => {
    let readBytes = 0;
    const onProgress = ({ phase, done }) => {
      if (phase === 'read') readBytes = done;
    };
    await refused(Table.fromFile(write(name, content), { ...options, onProgress }), code, message);
    return readBytes / content.length;
  };

  test.each(['[', '[0,', 'x', ' '])('in a skipped member of endless "%s"', async (unit) => {
    const content = `{"x":${unit.repeat(12e6 / unit.length)}`;
    expect(await progressOf('a.json', content, { rows: 'r' }, 'LIMIT', /skipped .*line 1 /)).toBeLessThan(1);
  });

  test('but a skipped member may be a long list of rows', async () => {
    const content = `{"x": {"y": [${`"${'x'.repeat(999)}",\n`.repeat(9000)}0]}, "r": [1]}`;
    expect(await read('a.json', content, { rows: 'r' })).toMatchObject({ records: ['1'], lines: [9001] });
  });

  test('at a duplicate key', async () => {
    const content = `id\n1\n1\n${'2\n'.repeat(1e6)}\0`;
    expect(await progressOf('a.csv', content, { key: 'id' }, 'BAD_TABLE', 'line 3 repeats')).toBeLessThan(0.5);
  });
});

test.each([
  ['a.json', { delimiter: ';' }, /delimiter option .* json/],
  ['a.jsonl', { headerLine: 1 }, /headerLine option/],
  ['a.jsonl', { trim: true }, /trim option/],
  ['a.txt', { quotes: false }, /quotes option .* lines/],
  ['a.txt', { shortRows: true }, /shortRows option/],
  ['a.csv', { missingKey: 'skip' }, /missingKey option needs the key option/],
  ['a.csv', { key: 'id', missingkey: 'skip' }, /nearest is "missingKey"/],
  ['a.table', { trim: true }, /trim option .* saved table/],
  ['a.table', { duplicates: 'group' }, /duplicates option .* saved table/],
])('for %s, %o is refused and not ignored', async (name, options, message) => {
  if (name === 'a.table') await (await Table.fromEntries([['a', 'b']])).save(path(name));
  else write(name, '[1]');
  const error = await Table.fromFile(path(name), options).catch((error) => error);
  expect([error.name, error.message]).toEqual(['TypeError', expect.stringMatching(message)]);
});
