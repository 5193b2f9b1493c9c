// Lookups in a replica across three processes on loopback. large-replica.js says how to choose the large table's size.
import { connect, text } from 'helix-ot';
import { readWordNet } from '../../dist/cli/demo/wordnet.js';
import { keyOf, LARGE_KEYS, publishedLarge, recordOf } from './large-replica.js';
import { cost, NATIVE, race, tick } from './measure.js';
import { withParties } from './party.js';

const CROWD = 64;
/** The engine is still compiling the path of a lookup, in all three processes, until about this many have been made. */
const WARM_UP = 'BENCH_QUICK' in process.env ? 3 : 3000;
const figure = (count) => count.toLocaleString('en-US');

async function startReplica(start, table) {
  const sender = await start('replicaSender', table);
  const { source, publisherKey } = table.published ?? {};
  const helper = await start('helper', { follow: [source ? { source, publisherKey } : sender.url] });
  const open = (options) => connect({ sender: sender.url, helper: helper.url, decode: text, ...options });
  return { sender, helper, open };
}

/** Returns a function that looks up the next of some entries, and checks its record. */
function lookupsOf(entryAt, count) {
  let turn = 0;
  return async (receiver) => {
    const [key, record] = entryAt((++turn * 7919) % count);
    if ((await receiver.lookup(key)) !== record) throw new Error('a wrong record came back');
  };
}

const largeLookups = (count) => lookupsOf((i) => [keyOf(i), recordOf(i)], count);

const inTicks = (name, ms, tickMs, atMost) =>
  cost({ name, unit: 'µs', ours: 1000 * ms, baseline: 1000 * tickMs, against: 'a tick', atMost });

async function alone(name, { open }, lookUp, atMost, earlier = 0) {
  const receiver = await open({ backend: 'wasm-simd' });
  for (let i = 0; i < earlier; i++) await lookUp(receiver);
  const best = await race({ ours: () => lookUp(receiver), tick: await tick() }, { rounds: 12, sampleMs: 100 });
  await receiver.close();
  return inTicks(`${name}: one lookup, WebAssembly receiver`, best.ours, best.tick, atMost);
}

/** Native receivers that share this process look up without pause. Each figure is the best of several rounds. */
async function underLoad(name, { sender, helper, open }, lookUp, { each, rounds }, targets = {}) {
  const receivers = await Promise.all(Array.from({ length: CROWD }, () => open()));
  const [best, oneTick] = [{ wall: Infinity, sender: Infinity, helper: Infinity, tick: Infinity }, await tick()];
  const clocks = async () => ({
    sender: await sender.call('cpuMs'),
    helper: await helper.call('cpuMs'),
    wall: performance.now(),
  });
  for (let round = 0; round < rounds; round++) {
    const before = await clocks();
    await Promise.all(
      receivers.map(async (receiver) => {
        for (let i = 0; i < each; i++) await lookUp(receiver);
      }),
    );
    for (const [clock, ms] of Object.entries(await clocks())) {
      best[clock] = Math.min(best[clock], (ms - before[clock]) / (CROWD * each));
    }
    best.tick = Math.min(best.tick, (await race({ oneTick }, { rounds: 2 })).oneTick);
  }
  await Promise.all(receivers.map((receiver) => receiver.close()));
  return [
    inTicks(`${name}, ${CROWD} receivers: time between lookups`, best.wall, best.tick, targets.wall),
    inTicks("the sender's processor time for each", best.sender, best.tick, targets.server),
    inTicks("the helper's processor time for each", best.helper, best.tick, targets.server),
  ];
}

/** WebSocket framing is not counted. */
async function traffic(name, { open }, lookUp) {
  const receiver = await open();
  const total = () => receiver.stats.bytesSent + receiver.stats.bytesReceived;
  const before = total();
  await lookUp(receiver);
  await receiver.close();
  const ours = (total() - before) / 1000;
  return cost({
    name: `${name}: the receiver's traffic for a lookup`,
    unit: 'KB',
    ours,
    baseline: 13,
    against: 'the limit',
    atMost: 1,
  });
}

export const dictionary = () =>
  withParties(async (start) => {
    const [servers, { words }] = [await startReplica(start, {}), await readWordNet()];
    const lookUp = lookupsOf((i) => words[i], words.length);
    const targets = { wall: NATIVE === 'avx512' ? 4 : 6, server: 5 };
    return [
      await alone('The dictionary', servers, lookUp, 30),
      await alone(`The dictionary, after ${figure(WARM_UP)} lookups`, servers, lookUp, 30, WARM_UP),
      ...(await underLoad('The dictionary', servers, lookUp, { each: 40, rounds: 6 }, targets)),
    ];
  });

export async function growth() {
  const rows = [];
  for (const keys of [1e4, 1e5, 1e6]) {
    await withParties(async (start) => {
      const [name, servers, lookUp] = [`${figure(keys)} keys`, await startReplica(start, { keys }), largeLookups(keys)];
      rows.push(await alone(name, servers, lookUp));
      if (keys !== 1e5) return;
      rows.push(
        await traffic(name, servers, lookUp),
        ...(await underLoad(name, servers, lookUp, { each: 40, rounds: 4 })),
      );
    });
  }
  return rows;
}

export const largeTable = () =>
  withParties(async (start) => {
    const { source, publisherKey, tableKeyFile } = await publishedLarge();
    const servers = await startReplica(start, { published: { source, publisherKey, tableKeyFile } });
    const [name, lookUp] = [`${figure(LARGE_KEYS)} keys`, largeLookups(LARGE_KEYS)];
    return [
      await alone(name, servers, lookUp),
      await traffic(name, servers, lookUp),
      ...(await underLoad(name, servers, lookUp, { each: 8, rounds: 3 })),
    ];
  });
