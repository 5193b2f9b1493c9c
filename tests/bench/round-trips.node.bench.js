// The wait from `connect` to the first record on a slow link, in round trips.
import { once } from 'node:events';
import net from 'node:net';
import { connect, text } from 'helix-ot';
import { keyOf, recordOf } from './large-replica.js';
import { cost, race } from './measure.js';
import { startServers, withParties } from './party.js';

const DELAY_MS = 50;
const KEYS = 10_000;

/** Passes TCP on to a server, with each chunk late by `delayMs` in either direction. */
async function delayedLink(url, delayMs) {
  const later = (step) => (delayMs > 0 ? setTimeout(step, delayMs) : step());
  const server = net.createServer({ noDelay: true }, (near) => {
    const far = net.connect({ port: new URL(url).port, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (chunk) => later(() => to.write(chunk)));
      from.on('close', () => later(() => to.destroy())).on('error', () => {});
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `ws://127.0.0.1:${server.address().port}`;
}

/** Counts by the time that the delay adds, less the one round trip in which the WebSockets open. */
async function roundTrips(name, { urls, options, fetchOne, limit }) {
  async function visitWith(delayMs) {
    const links = {};
    for (const [role, url] of Object.entries(urls)) links[role] = await delayedLink(url, delayMs);
    return async () => {
      const receiver = await connect({ ...links, ...options, backend: 'wasm-simd', decode: text });
      await fetchOne(receiver);
      await receiver.close();
    };
  }
  const { near, far } = await race({ near: await visitWith(0), far: await visitWith(DELAY_MS) }, { rounds: 4 });
  const trips = Math.round((far - near) / (2 * DELAY_MS)) - 1;
  const sides = { unit: 'trips', ours: trips, baseline: limit, against: 'the limit', atMost: 1 };
  return [
    cost({ name: `${name}: the whole wait`, unit: 'ms', ours: far, baseline: near, against: 'no delay' }),
    cost({ name: `${name}: round trips once the sockets are open`, ...sides }),
  ];
}

async function lookUp(receiver) {
  if ((await receiver.lookup(keyOf(7))) !== recordOf(7)) throw new Error('a wrong record came back');
}

export const firstRecord = () =>
  withParties(async (start) => {
    const serving = { keys: KEYS, oneServer: ['large'] };
    const sender = (await start('replicaSender', serving)).url;
    const helper = (await start('helper', { follow: [sender] })).url;
    const publicSender = (await start('replicaSender', { ...serving, isPublic: true })).url;
    const decks = await startServers(start, { rows: KEYS });
    const oneServer = { options: { oneServer: true }, fetchOne: lookUp };
    return [
      ...(await roundTrips('Two servers', { urls: { sender, helper }, fetchOne: lookUp, limit: 3 })),
      ...(await roundTrips('One server', { urls: { sender }, ...oneServer, limit: 3 })),
      ...(await roundTrips('A public table on one server', { urls: { sender: publicSender }, ...oneServer, limit: 2 })),
      ...(await roundTrips('A deck', { urls: decks.urls, fetchOne: (receiver) => receiver.get(7), limit: 3 })),
    ];
  });
