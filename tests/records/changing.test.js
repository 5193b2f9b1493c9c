import { appendFileSync, readdirSync, renameSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test, vi } from 'vitest';
import { Table } from '../../src-ts/deck/build/table.js';
import { scratch } from '../support/scratch.js';
import { textsOf } from '../table/model.js';
import { refused } from '../table/support.js';

vi.mock('node:timers/promises');
beforeEach(() => void sleep.mockReset().mockResolvedValue());

const { write } = scratch();
const CHANGED = 'changed while it was being read';

function writtenAgo(seconds, name, content) {
  const file = write(name, content);
  utimesSync(file, 0, Date.now() / 1000 - seconds);
  return file;
}

/** Makes the change once, when the read first reports progress. */
function readAcross(change, file) {
  const onProgress = vi.fn().mockImplementationOnce(() => change(file));
  return Table.fromFile(file, { onProgress });
}

test.each([
  ['grows', (file) => appendFileSync(file, 'c\n')],
  ['is cut', (file) => truncateSync(file, 2)],
  ['is overwritten at the same length', (file) => writeFileSync(file, 'x\ny\n', { flag: 'r+' })],
])('a file that %s during the read is refused', (_, change) =>
  refused(readAcross(change, writtenAgo(60, 'a.txt', 'a\nb\n')), 'BAD_TABLE', `a.txt: ${CHANGED}`),
);

test('the change is named, and not the syntax error that it caused', () =>
  refused(
    readAcross((file) => appendFileSync(file, ',[3'), writtenAgo(60, 'a.json', '[1,2')),
    'BAD_TABLE',
    CHANGED,
  ));

test('a file that is renamed over the path leaves the read whole', async () => {
  const replace = (file) => renameSync(write('new.txt', 'x\n'), file);
  expect(textsOf(await readAcross(replace, write('a.txt', 'a\nb\n')))).toEqual(['a', 'b']);
});

test('a half-written file is refused if its writer goes on within settleMs', async () => {
  const file = write('a.txt', 'whole\nha');
  sleep.mockImplementation(async () => appendFileSync(file, 'lf\n'));
  await refused(Table.fromFile(file, { settleMs: 60_000 }), 'BAD_TABLE', CHANGED);
});

test('an old file is read at once, and one dated in the future waits only settleMs', async () => {
  await Table.fromFile(writtenAgo(60, 'a.txt', 'a'), { settleMs: 1000 });
  await Table.fromFile(writtenAgo(-3600, 'a.txt', 'a'), { settleMs: 1000 });
  expect(sleep.mock.calls.map(([ms]) => ms)).toEqual([1000]);
});

test('files are closed, whether they are read or refused', async () => {
  const before = readdirSync('/dev/fd').length;
  await Table.fromFile(write('a.txt', 'a'));
  await refused(Table.fromFile(write('a.json', '[1,')), 'BAD_TABLE', 'cut short');
  await vi.waitFor(() => expect(readdirSync('/dev/fd').length).toBeLessThanOrEqual(before), 10_000);
});
