import { text } from 'helix-ot';
import { Replica, startHelper, startSender } from 'helix-ot/server';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { freePorts } from '../support/ports.js';
import { closing, failure, replicaServers, rowTable, SECRET, servers } from '../support/servers.js';

const [first, second] = await Promise.all(['one', 'two'].map((record) => Replica.fromEntries([['key', record]])));
const probe = async ({ url }) => (await fetch(`${url.replace('ws', 'http')}/-/ready`)).status;

test('a helper is ready once it holds the tables of its sender, and stays so while that is away', async () => {
  const [port] = await freePorts(1);
  const options = { follow: [`ws://127.0.0.1:${port}`], pollMs: 20, logger: pino({ level: 'silent' }) };
  const helper = closing(await startHelper({ secret: SECRET, ...options }));
  expect(await probe(helper)).toBe(503);
  expect(await failure(helper.ready({ timeoutMs: 30 }))).toMatchObject({ code: 'TIMEOUT' });
  const sender = await startSender({ secret: SECRET, port, tables: { first, second } });
  await helper.ready();
  expect((await helper.metrics()).match(/^helix_ot_replica_sequence/gm)).toHaveLength(2);
  await sender.close();
  await expect.poll(() => helper.metrics()).toMatch(/refused_updates_total\{/);
  expect(await probe(helper)).toBe(200);
});

test('a script can wait until a version is served', async () => {
  const { sender, helper, open } = await replicaServers(first);
  const next = await Replica.fromEntries([['key', 'three']]);
  const waits = [sender, helper].map((server) => server.ready({ version: next.version }));
  sender.replace('main', next);
  await Promise.all(waits);
  expect(await (await open({ decode: text })).lookup('key')).toBe('three');
});

test('a server of decks is ready for its version, and a wait ends with its signal or the server', async () => {
  const { table } = await rowTable(4);
  const { sender, helper } = await servers(table);
  await Promise.all([sender.ready({ version: table.version }), helper.ready()]);
  const controller = new AbortController();
  const waits = [{ signal: controller.signal }, {}].map((more) => failure(sender.ready({ version: '00', ...more })));
  controller.abort('stop');
  expect(await waits[0]).toBe('stop');
  await expect(sender.ready({ verison: '00' })).rejects.toThrow('nearest is "version"');

  await sender.close();
  expect(await waits[1]).toMatchObject({ code: 'CLOSED' });
});
