// An option that an entry point does not know earns one warning, and changes nothing.
import { createPolicy, Table } from 'helix-ot/server';
import { beforeEach, expect, test, vi } from 'vitest';
import { servers } from '../support/servers.js';

const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
beforeEach(() => void warn.mockClear());
const table = await Table.fromRecords(['a']);
const receiver = async (options) => (await servers(table)).open(options);

test.each([
  ['timeout', 'timeoutMs', () => receiver({ timeout: 5 })],
  ['versions', 'version', () => receiver({ expect: { versions: 'a' } })],
  ['pad', 'padTo', async () => (await receiver()).getMany([0], { pad: 5 })],
  ['lookup', 'lookups', async () => (await receiver()).session({ lookup: 5 })],
  ['authorise', 'authorize', () => servers(table, { sender: { authorise() {} } })],
  ['maxMemory', 'maxMemoryBytes', () => servers(table, { helper: { maxMemory: 5 } })],
  ['ignorecase', 'ignoreCase', () => Table.fromEntries([['a', 'b']], { ignorecase: true })],
  ['redis', 'redisUrl', async () => (await createPolicy({ quota: { rows: 1, seconds: 1, redis: 'x' } })).close()],
])('"%s" is met with "%s"', async (wrong, right, call) => {
  await call();
  await call();
  expect(warn.mock.calls).toEqual([[expect.stringMatching(`"${wrong}".*"${right}"`)]]);
});
