import { createHash } from 'node:crypto';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Table } from '../../src-ts/deck/build/table.js';
import { locateKey } from '../../src-ts/deck/client/keyed.js';
import { loadTableKernels } from '../../src-ts/kernels/generated/table.js';
import { fromHex, hex, seeded } from '../support/bytes.js';
import { scratch } from '../support/scratch.js';
import { recordsOf, textAt, textsOf } from './model.js';
import { refused } from './support.js';

const { folder, path, write } = scratch();
const fixture = (form) => new URL(`fixtures/${form}.table`, import.meta.url);

test('tables saved in format 1 give every record', async () => {
  const [rows, records, keyed] = await Promise.all(
    ['rows', 'records', 'keyed'].map((form) => Table.fromFile(fixture(form))),
  );
  expect(recordsOf(rows).map(hex)).toEqual(['00010203', '04050607', '08090a0b']);
  expect(textsOf(records)).toEqual(['', 'żółw', 'x'.repeat(100)]);
  expect(records.padding).toMatchObject({ typicalBytes: 7, outlier: { position: 2, othersBytes: 7 } });
  expect(['oslo', 'łódź', 'nowhere', 'bergen'].map((key) => textAt(keyed, key))).toEqual([
    'Norway',
    'Poland',
    '',
    undefined,
  ]);
  expect(keyed.layout).toMatchObject({ count: 3, ignoreCase: true });
  await refused(Table.fromFile(fixture('rows'), { key: 'id' }), 'BAD_TABLE', 'without keys');
});

test("the manual's test vector holds", async () => {
  const manual = readFileSync(new URL('../../docs/spec/saved-table.md', import.meta.url), 'utf8');
  const value = (name) => new RegExp(`\\| ${name} \\| \`(.+)\` \\|`).exec(manual)[1];
  const layout = { salt: fromHex(value('Salt')), rows: Number(value('Rows')) };
  const { indices, maskKey } = locateKey(await loadTableKernels(), layout, value('Key'));
  expect([indices.join(', '), hex(maskKey)]).toEqual([value('Indices'), value('Mask key')]);
});

test('a table of many chunks comes back the same, whatever its name', async () => {
  const table = await Table.fromEntries([
    ['a', ''],
    ['b', seeded('big')(70_001)],
  ]);
  await table.save(path('big.csv'));
  const opened = await Table.fromFile(path('big.csv'));
  expect([opened.layout, opened.padding]).toEqual([table.layout, table.padding]);
  expect(Buffer.compare(opened.bytes, table.bytes)).toBe(0);
});

test('every truncation, changed byte and addition is BAD_TABLE', async () => {
  const good = readFileSync(fixture('rows'));
  const bad = [Buffer.concat([good, Buffer.alloc(1)])];
  for (let at = 0; at < good.length; at++) {
    bad.push(good.subarray(0, at), Buffer.from(good).fill(good[at] ^ (1 << (at % 8)), at, at + 1));
  }
  for (const bytes of bad) await refused(Table.fromFile(write('bad.table', bytes)), 'BAD_TABLE', 'bad.table');
});

test('a random header under a right checksum is refused, or describes its rows', async () => {
  const random = seeded('headers');
  for (let run = 0; run < 400; run++) {
    const body = readFileSync(fixture(['rows', 'records', 'keyed'][run % 3])).subarray(0, -32);
    const [at, value] = random(2);
    body[8 + (at % 88)] = value;
    const file = write('forged.table', Buffer.concat([body, createHash('sha256').update(body).digest()]));
    const result = await Table.fromFile(file).catch((error) => error);
    if (result instanceof Table) expect(result.rows * result.rowBytes).toBe(body.length - 96);
    else expect(result.code).toBe('BAD_TABLE');
  }
});

test('a save that fails leaves the old file, and one that succeeds keeps its mode and links', async () => {
  const table = await Table.fromRecords(['new']);
  chmodSync(write('old.table', 'old'), 0o600);
  symlinkSync(path('old.table'), path('link.table'));
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort('stop') };
  await expect(table.save(path('link.table'), options)).rejects.toBe('stop');
  expect(readFileSync(path('old.table'), 'utf8')).toBe('old');
  expect(readdirSync(folder).filter((name) => name.endsWith('.tmp'))).toEqual([]);

  await table.save(path('link.table'));
  expect(textsOf(await Table.fromFile(path('old.table')))).toEqual(['new']);
  expect([statSync(path('old.table')).mode & 0o777, lstatSync(path('link.table')).isSymbolicLink()]).toEqual([
    0o600,
    true,
  ]);
  await refused(table.save(folder), 'BAD_TABLE', 'not a regular file');
  await refused(table.save(path('none/a.table')), 'NOT_FOUND', 'no such file');
});
