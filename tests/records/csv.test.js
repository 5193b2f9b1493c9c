import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { seeded } from '../support/bytes.js';
import { refused } from '../table/support.js';
import { reader } from './support.js';

const read = reader();

describe('an unnamed last column', () => {
  const PLANTS = 'plant,bed,\nleek,north,\nkale,east,\n,,\nbean,west,water daily\npea,south,\n';

  test.each([{ headerLine: 1 }, { key: 'plant' }])('loses no row, with %o', async (options) => {
    const { records, lines } = await read('a.csv', PLANTS, options);
    expect(lines).toEqual([2, 3, 5, 6]);
    expect(records.slice(1, 3)).toEqual([
      '{"plant":"kale","bed":"east"}',
      '{"plant":"bean","bed":"west","column 3":"water daily"}',
    ]);
  });

  test.each([
    ['plant,bed,\nleek,north,\nbean,west,water\npea,south,', 3],
    ['plant;kg;;\nleek;1;;\n\nkale;2;;sold\npea;3;;\nbean;4;;sold\nyam;5;;', 5],
  ])('loses no row in other shapes (%#)', async (content, count) => {
    const { records } = await read('a.csv', content);
    expect([records.length, JSON.parse(records[0]).plant]).toEqual([count, 'leek']);
  });

  test('takes no shifted row', async () => {
    await refused(read('a.csv', 'id,name,\n1,Ada,\n2,Bo,Jr,'), 'BAD_TABLE', 'line 3 has 3 cells');
  });
});

test.each([
  ['Stock,,\n,,\nid,a,b\n1,2,3', [4]],
  ['Stock\nAs of May, noon\n\nid,a,b\n1,2,3', [5]],
  ['Stock\n\nland,2023,2024\nPeru,1,2', [4]],
  ['name,price\nAda,N/A\nBo,1\n\nCy,2', [2, 3, 5]],
  [',x,y\na,b,c\nd,e,f', [2, 3]],
  ['land,city\n\nPeru,Lima\nMali,Bamako', [3, 4]],
])('a header that only one row can be is found (%#)', async (content, lines) => {
  expect((await read('a.csv', content)).lines).toEqual(lines);
});

test.each([
  ['By,Ada,\nOn,Monday,\n,,\nid,name,note\n1,Bo,\n2,Cy,', 'line 1 or line 4', 4, [5, 6]],
  ['plant,bed,\nleek,north,\n,,\nbean,west,water\npea,south,', 'line 1 or line 4', 1, [2, 4, 5]],
  ['plant,\nleek,\nkale,\nbean,water\npea,', 'line 1 or line 4', 1, [2, 3, 4, 5]],
  ['a,b\n1,2\n\nx,y,z\n3,4,5', 'line 1 or line 4', 4, [5]],
  ['By,Ada\n\nid,name\n1,Bo', 'line 1 or line 3', 3, [4]],
  ['Words\n\nword\nant\nbee', 'line 1 or line 3', 3, [4, 5]],
  ['Who,,What\nfirst,last,job\na,b,c', 'line 1 or line 2', 2, [3]],
  ['0,Zed\n1,Ada', 'line 1 looks like a record', 0, [1, 2]],
  ['id,n\n1,2\n\ufeffid,n\n3,4', 'line 3 repeats the header', 1, [2, 3, 4]],
])('a header in doubt is refused, until headerLine settles it (%#)', async (content, cause, headerLine, lines) => {
  await refused(read('a.csv', content), 'BAD_TABLE', new RegExp(`${cause}.*headerLine option`));
  expect((await read('a.csv', content, { headerLine })).lines).toEqual(lines);
});

describe('comments', () => {
  const NOTICE = '# Use it freely, but say where it\'s "from\n'.repeat(4000);

  test('are named as the cause of a refusal', async () => {
    await refused(read('a.csv', `${NOTICE}id,n\n1,2`), 'BAD_TABLE', /line 1 .* comment option to "#"/);
    await refused(read('a.csv', `${NOTICE}id,n\n1,2`, { key: 'id' }), 'BAD_TABLE', /line 1 looks like a comment/);
    await refused(read('a.csv', 'id,n\n1,2\n// end'), 'BAD_TABLE', 'comment option to "//"');
    expect((await read('a.csv', '#,name\n#ff8800,amber\n#12,lime')).lines).toEqual([2, 3]);
  });

  test('are left out anywhere but in quotes, and lines keep their numbers', async () => {
    const content = `${NOTICE}\nid;n\n# a\n1;"x\n# y"\n#\n2;#3\n# end`;
    expect(await read('a.csv', content, { comment: '#', value: 'n' })).toEqual({
      records: ['x\n# y', '#3'],
      lines: [4004, 4007],
      warnings: [],
    });
    await refused(read('a.csv', 'id,n\n#\n1,2\n#\n3,"4', { comment: '#' }), 'BAD_TABLE', 'line 5 is not closed');
  });
});

test('space around a cell is kept, or dropped by trim', async () => {
  const [content, options] = ['id\tname\tnote\n1 \t\t\n2\t "Bo" \tx\n3\tCy\u00a0\t', { key: 'id', value: 'name' }];
  expect((await read('a.tsv', content, options)).records).toEqual(['', ' "Bo" ', 'Cy\u00a0']);
  expect(await read('a.tsv', content, { ...options, trim: true })).toMatchObject({
    keys: ['1', '2', '3'],
    records: ['', 'Bo', 'Cy'],
  });
});

test('a quote that changes a cell is refused, and one that is kept as typed is not', async () => {
  await refused(read('a.csv', 'id,n\n1,a\n2,"3"" pipe" spare'), 'BAD_TABLE', 'line 3 has text after a closing quote');
  const { records } = await read('a.csv', 'id,n\n1,3" pipe\n2,"Big" Jim\n3,"3"" pipe"', { value: 'n' });
  expect(records).toEqual(['3" pipe', '"Big" Jim', '3" pipe']);
});

test.each(['\r\n\x1a', '\x1a', '\x1a\r\n'])('a final Ctrl-Z is dropped (%#)', async (end) => {
  expect((await read('a.csv', `id,n\r\n1,a\x1ab\r\n2,c${end}`, { value: 'n' })).records).toEqual(['a\x1ab', 'c']);
});

test('a long line is never quoted back as columns', async () => {
  for (const line of ['secret '.repeat(20), Array.from({ length: 99 }, (_, i) => `secret${i}`).join()]) {
    const error = await read('a.csv', `${line}\n${line}`, { key: 'id' }).catch((error) => error);
    expect(error.message).toMatch(/too long to list .* headerLine/);
    expect(error.message).not.toMatch(/secret/);
  }
});

describe('a file that is not plain text', () => {
  const packed = gzipSync(`id\tn\n${'1\t2\n'.repeat(30_000)}`);

  test('is read if it is gzip, in the format of its inner extension', async () => {
    const { records } = await read('a.tsv.GZ', packed);
    expect([records.length, records.at(-1)]).toEqual([30_000, '{"id":"1","n":"2"}']);
    expect((await read('a.txt.gz', 'unpacked')).records).toEqual(['unpacked']);
    await refused(read('a.tsv.gz', packed.subarray(0, -9)), 'BAD_TABLE', 'cut short');
  });

  test('can be stopped while it is unpacked', async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort('stop') };
    await expect(read('a.tsv.gz', packed, options)).rejects.toBe('stop');
  });

  test.each([
    ['a.xlsx', 'workbook'],
    ['a.parquet', 'Parquet'],
    ['a.sqlite', 'SQLite'],
  ])('is named by its extension, as %s', async (name, kind) => {
    await refused(read(name, seeded('binary')(99)), 'BAD_TABLE', new RegExp(`${kind}.*export it as CSV`));
    expect((await read(name, 'id\tn\n1\t2', { key: 'id' })).keys).toEqual(['1']);
  });
});
