import { expect, test } from 'vitest';
import { Table } from '../../src-ts/deck/build/table.js';
import { withoutComments } from '../../src-ts/records/text.js';
import { scratch } from '../support/scratch.js';
import { textAt } from '../table/model.js';
import { refused } from '../table/support.js';
import { reader } from './support.js';

const read = reader();
const { path, write } = scratch();
const LIST = '; Stolen cards\n4000-1 \n  ; none in June\n\t4000-2\n4000;3\n';

test('a comment is a row where there are keys, and is in doubt where it would move positions', async () => {
  expect((await read('a.txt', LIST, { key: 'line' })).keys).toHaveLength(5);
  await refused(read('a.txt', LIST), 'BAD_TABLE', /line 1 .*comment option to ";"/);
  expect((await read('a.txt', LIST, { comment: '' })).records).toHaveLength(5);
  expect(await read('a.txt', LIST, { key: 'line', comment: ';', trim: true })).toMatchObject({
    keys: ['4000-1', '4000-2', '4000;3'],
    lines: [2, 4, 5],
    warnings: [],
  });
});

test('comments are found wherever the pieces of the text end', async () => {
  const text = ' // a\nb // c\n/\n//\r/d\n/';
  for (let cut = 0; cut <= text.length; cut++) {
    let kept = '';
    for await (const piece of withoutComments([text.slice(0, cut), text.slice(cut)], '//')) kept += piece;
    expect(kept).toBe('\nb // c\n/\n\r/d\n/');
  }
});

test.each(['::1 spy.test', '10.0.0.1\tspy.test', 'spy.test # new'])('"%s" is too much for a key', async (line) => {
  const [content, options] = [`two words\n${line}`, { key: 'line', comment: '#' }];
  await refused(read('a.txt', content, options), 'BAD_TABLE', 'line 2 seems to hold more than a key');
  expect((await read('a.txt', content, { ...options, format: 'lines' })).keys).toEqual(['two words', line]);
});

test("the manual's recipe reads a hosts file", async () => {
  const hosts = '# Blocked\n::1\t\tspy.test\n  # old\n 10.0.0.1   pop.test  # twice\n10.0.0.2 pop.test ';
  const options = { delimiter: ' ', trim: true, comment: '#', headerLine: 0, key: 'column 2', value: false };
  expect(await read('hosts', hosts, options)).toEqual({
    keys: ['spy.test', 'pop.test'],
    records: ['', ''],
    lines: [2, 4],
    warnings: [],
  });
  await refused(read('hosts', `${hosts}\n::2 a.test b.test`, options), 'BAD_TABLE', 'line 6 has 3 cells');
});

test("the manual's recipe reads hashes with counts", async () => {
  const options = { delimiter: ':', headerLine: 0, key: 'column 1', value: 'column 2' };
  expect(await read('a.txt', 'AB12:7\r\nCD34:081\r\n', options)).toMatchObject({
    keys: ['AB12', 'CD34'],
    records: ['7', '081'],
    warnings: [],
  });
});

test('a set has empty hits, and its keys may repeat', async () => {
  const [file, options] = [write('a.txt', 'ant\nbee\nant'), { key: 'line', value: false }];
  const set = await Table.fromFile(file, options);
  expect([set.count, set.rowBytes, textAt(set, 'ant'), textAt(set, 'cat')]).toEqual([2, 20, '', undefined]);
  await refused(Table.fromFile(file, { ...options, duplicates: 'error' }), 'BAD_TABLE', 'duplicate keys');
});

test('a saved table is never served whole where less was asked for', async () => {
  await (await Table.fromEntries([['ant', 'private']])).save(path('a.table'));
  for (const value of [false, 'name']) await refused(Table.fromFile(path('a.table'), { value }), 'BAD_TABLE', 'value');
});

test.each([
  [{ value: false }, /needs the key/],
  [{ value: true }, /string or false/],
  [{ key: 'line', value: false, duplicates: 'group' }, /no records to group/],
  [{ rows: 'data', format: 'lines' }, /rows option cannot apply/],
  [{ comment: ' #' }, /must not start with space/],
  [{ trim: 'yes' }, /boolean/],
])('the options %o are refused', (options, message) => expect(read('a.txt', 'a', options)).rejects.toThrow(message));
