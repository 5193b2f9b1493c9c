import { createHash } from 'node:crypto';
import { readdirSync, statSync, utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { Lock, STALE_MS } from '../../src-ts/files/lock.js';
import { scratch } from '../support/scratch.js';

const hashed = (host) => createHash('sha256').update(host).digest('hex').slice(0, 16);

/** A folder with the lock of another process, which touched it a little less than `STALE_MS` ago. */
function lockedBy(pid, host) {
  const { folder, path, write } = scratch(onTestFinished);
  const theirs = write(`lock.${pid}.0123456789abcdef.${hashed(host)}`, `${statSync(folder, { bigint: true }).ino}`);
  const touched = new Date(Date.now() - STALE_MS + 700);
  utimesSync(theirs, touched, touched);
  return { folder, theirs, acquire: () => Lock.acquire(path('lock'), 'publisher') };
}

const HOLDERS = [
  ['the same process id', process.pid, hostname()],
  ['a process id that another program now has', process.ppid, hostname()],
  ['another host name', 1, 'an earlier container'],
];

test.each(HOLDERS)('is taken from a killed holder with %s', async (_, pid, host) => {
  const { folder, acquire } = lockedBy(pid, host);
  await (await acquire()).release();
  expect(readdirSync(folder)).toEqual([]);
});

test.each(HOLDERS)('is not taken from a live holder with %s', async (_, pid, host) => {
  const { folder, theirs, acquire } = lockedBy(pid, host);
  const heartbeat = setInterval(() => utimesSync(theirs, new Date(), new Date()), 100);
  onTestFinished(() => clearInterval(heartbeat));
  await expect(acquire()).rejects.toMatchObject({ code: 'BUSY' });
  expect(readdirSync(folder)).toHaveLength(1);
});
