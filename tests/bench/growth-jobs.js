// The jobs of growth.node.bench.js. Each runs in a fresh process, and gives its `ms` and its processes' peak `bytes`.
import { connect } from 'helix-ot';
import { channelPair, OtReceiver, OtSender } from 'helix-ot/ot';
import { Table } from 'helix-ot/server';
import { race } from './measure.js';
import { checkRow, peakBytes, startServers, withParties } from './party.js';

export function* entries(count) {
  for (let i = 0; i < count; i++) yield [`user${i}@example.com`, `record ${i}`];
}

/** One Helix lookup across three processes. */
export const deck = (rows) =>
  withParties(async (start) => {
    const { sender, helper, urls } = await startServers(start, { rows });
    const receiver = await connect(urls);
    const { ms } = await race({ ms: async () => checkRow(await receiver.get(5), 5) }, { rounds: 5 });
    await receiver.close();
    return { ms, bytes: peakBytes() + (await sender.call('peakBytes')) + (await helper.call('peakBytes')) };
  });

export async function keyedTable(count) {
  const { ms } = await race({ ms: () => Table.fromEntries(entries(count)) }, { rounds: 1, sampleMs: 0 });
  return { ms, bytes: peakBytes() };
}

/** Random OTs at the default settings, with both parties on one thread. */
export async function randomOts(count) {
  const [a, b] = channelPair();
  const [sender, receiver] = await Promise.all([OtSender.setup(a), OtReceiver.setup(b)]);
  const [m0, m1, out] = [0, 1, 2].map(() => new Uint8Array(16 * count));
  const run = () => Promise.all([sender.random(count, { out: { m0, m1 } }), receiver.random(count, { out })]);
  const { ms } = await race({ ms: run }, { rounds: 3 });
  return { ms, bytes: peakBytes() };
}
