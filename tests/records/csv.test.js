import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { seeded } from '../support/bytes.js';
import { refused } from '../table/support.js';
import { reader } from './support.js';

const read = reader();
const saying = (...parts) => parts.map((part) => expect.stringMatching(part));

describe('an unnamed last column', () => {
  const PLANTS = 'plant,bed,\nleek,north,\nkale,east,\n,,\nbean,west,water daily\npea,south,\n';

  test.each([{}, { key: 'plant' }])('loses no row, with %o', async (options) => {
    const { records, lines, warnings } = await read('a.csv', PLANTS, options);
    expect(lines).toEqual([2, 3, 5, 6]);
    expect(records.slice(1, 3)).toEqual([
      '{"plant":"kale","bed":"east"}',
      '{"plant":"bean","bed":"west","column 3":"water daily"}',
    ]);
    expect(warnings).toEqual(saying(/line 5 .*"column 3"/));
  });

  test.each([
    ['plant,\nleek,\nkale,\nbean,water\npea,', 4],
    ['plant;kg;;\nleek;1;;\n\nkale;2;;sold\npea;3;;\nbean;4;;sold\nyam;5;;', 5],
  ])('loses no row in other shapes (%#)', async (content, count) => {
    const { records } = await read('a.csv', content);
    expect([records.length, JSON.parse(records[0]).plant]).toEqual([count, 'leek']);
  });

  test('is no warning once the header is confirmed, and takes no shifted row', async () => {
    expect((await read('a.csv', PLANTS, { headerLine: 1 })).warnings).toEqual([]);
    await refused(read('a.csv', 'id,name,\n1,Ada,\n2,Bo,Jr,'), 'BAD_TABLE', 'line 3 has 3 cells');
  });
});

test.each([
  ['Stock,,\n,,\nid,a,b\n1,2,3', [4], []],
  ['By,Ada,\nOn,Monday,\n,,\nid,name,note\n1,Bo,\n2,Cy,', [5, 6], [/line 4 .* from line 1 .*headerLine/]],
  ['a,b\n1,2\n\nx,y,z\n3,4,5', [5], [/line 4 .* from line 1 /]],
  ['name\nAda\nBo, Jr\nCy, Sr', [4], [/line 3 .* from line 1 /]],
  ['Words\n\nword\nant\nbee', [3, 4, 5], [/line 1 stands apart/]],
])('what is above the header earns a warning if it could be rows (%#)', async (content, lines, warnings) => {
  expect(await read('a.csv', content)).toMatchObject({ lines, warnings: saying(...warnings) });
});

describe('comments', () => {
  const NOTICE = '# Use it freely, but say where it\'s "from\n'.repeat(4000);

  test('are named as the cause, in a warning or a refusal', async () => {
    expect((await read('a.csv', `${NOTICE}id,n\n1,2`)).warnings[0]).toMatch(/line 1 .* comment option to "#"/);
    await refused(read('a.csv', `${NOTICE}id,n\n1,2`, { key: 'id' }), 'BAD_TABLE', /csv: line 1 looks like a comment/);
    await refused(read('a.csv', 'id,n\n1,2\n// end'), 'BAD_TABLE', 'comment option to "//"');
    expect((await read('a.csv', '#,name\n#ff8800,amber\n#12,lime')).warnings).toEqual([]);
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

test('space around a cell is kept with a warning, or dropped by trim', async () => {
  const [content, options] = ['id\tname\tnote\n1 \t\t\n2\t "Bo" \tx\n3\tCy\u00a0\t', { key: 'id', value: 'name' }];
  expect((await read('a.tsv', content, options)).warnings).toEqual(saying(/line 2 .*trim option/));
  expect((await read('a.tsv', content, { ...options, trim: false })).warnings).toEqual([]);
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
