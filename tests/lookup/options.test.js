// An option that an entry point does not know is refused, with the nearest that it does know.
import { createPolicy, Table } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { failure, servers } from '../support/servers.js';

const table = await Table.fromRecords(['a']);
const receiver = async (options) => (await servers(table)).open(options);

test.each([
  ['timeout', 'timeoutMs', () => receiver({ timeout: 5 })],
  ['senderkey', 'senderKey', () => receiver({ senderkey: 'a' })],
  ['versions', 'version', () => receiver({ expect: { versions: 'a' } })],
  ['pad', 'padTo', async () => (await receiver()).getMany([0], { pad: 5 })],
  ['lookup', 'lookups', async () => (await receiver()).session({ lookup: 5 })],
  ['authorise', 'authorize', () => servers(table, { sender: { authorise() {} } })],
  ['maxMemory', 'maxMemoryBytes', () => servers(table, { helper: { maxMemory: 5 } })],
  ['ignorecase', 'ignoreCase', () => Table.fromEntries([['a', 'b']], { ignorecase: true })],
  ['redis', 'redisUrl', async () => (await createPolicy({ quota: { rows: 1, seconds: 1, redis: 'x' } })).close()],
])('"%s" is met with "%s"', async (wrong, right, call) => {
  const refusal = await failure(call());
  expect([refusal.name, refusal.message]).toEqual(['TypeError', expect.stringMatching(`"${wrong}".*"${right}"`)]);
});

test.each([
  ['copyStore needs localCopy', { copyStore: new Map() }],
  ['helperKey needs helper', { helper: undefined, localCopy: true, helperKey: 'a'.repeat(64) }],
  ['exactly one of', { oneServer: true }],
  ['exactly one of', { helper: undefined }],
  ['oneServer must be', { helper: undefined, oneServer: 'false' }],
  ['unconditional', { helper: undefined, oneServer: true, security: 'unconditional' }],
  ['publisherKey must be', { publisherKey: [] }],
  ['publisherKey must be', { publisherKey: '' }],
  ['publisherKey needs a replica', { publisherKey: 'a'.repeat(64) }],
  ['maxAgeMs needs a replica', { expect: { maxAgeMs: 5 } }],
  ['oneServer needs a replica', { helper: undefined, oneServer: true }],
  ['localCopy needs a replica', { helper: undefined, localCopy: true }],
])('connect refuses an option that cannot apply: %s', async (message, options) => {
  await expect(receiver(options)).rejects.toThrow(message);
});

test('so does a call', async () => {
  const deck = await receiver();
  const session = await deck.session();
  for (const calls of [deck, session]) {
    await expect(calls.get(0, { receipt: new Uint8Array(32) })).rejects.toThrow('receipt needs a replica');
    await expect(calls.get(0, { padTo: 2 })).rejects.toThrow('get has no option "padTo"');
    await expect(calls.get(0, { allowance: 2 })).rejects.toThrow('get has no option "allowance"');
  }
  await expect(deck.refresh({ version: 'a' })).rejects.toThrow('refresh has no option "version"');
  expect(session.remaining).toBe(300);
});
