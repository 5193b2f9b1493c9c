// A table in shards, on a real nats-server. large-replica.js says how to choose the large table's size.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, text } from 'helix-ot';
import { startNats } from '../support/nats.js';
import { range } from '../support/range.js';
import { callIsolated } from './isolate.js';
import { keyOf, LARGE_KEYS, publishedLarge, recordOf } from './large-replica.js';
import { cost, race, tick } from './measure.js';
import { withParties } from './party.js';

const SHARDS = 4;
const TABLE = `${LARGE_KEYS.toLocaleString('en-US')} keys in ${SHARDS} shards`;

/** Runs `work(start, startBus)`, and stops every party and bus that it starts. */
async function withBuses(work) {
  const buses = [];
  try {
    return await withParties((start) => work(start, async () => buses[buses.push(await startNats()) - 1].url));
  } finally {
    await Promise.all(buses.map((bus) => bus.close()));
  }
}

/** Both servers scan on the same cores either way, so this shows what the bus adds, and not what more machines would save. */
export const throughNats = () =>
  withBuses(async (start, startBus) => {
    const { source, publisherKey, tableKeyFile } = await publishedLarge(LARGE_KEYS, SHARDS);
    const table = { source, publisherKey };
    async function busWithWorkers() {
      const nats = await startBus();
      await Promise.all(range(SHARDS, (shard) => start('worker', { ...table, nats, shard })));
      return nats;
    }
    async function lookupsWith(senderBus, helperBus) {
      const sender = await start('replicaSender', { published: { ...table, tableKeyFile, nats: senderBus } });
      const helper = await start('helper', { follow: [{ ...table, nats: helperBus }] });
      const receiver = await connect({ sender: sender.url, helper: helper.url, decode: text });
      let i = 0;
      async function lookUp() {
        i = (i + 7919) % LARGE_KEYS;
        if ((await receiver.lookup(keyOf(i))) !== recordOf(i)) throw new Error('a wrong record came back');
      }
      // Each of the many processes runs its code once a lookup, so they take a while to warm up.
      for (let n = 0; n < 500; n++) await lookUp();
      return { receiver, lookUp };
    }
    const [bus, whole] = [await lookupsWith(await busWithWorkers(), await busWithWorkers()), await lookupsWith()];
    const ms = await race({ bus: bus.lookUp, whole: whole.lookUp, tick: await tick() }, { rounds: 12, sampleMs: 150 });
    await Promise.all([bus.receiver.close(), whole.receiver.close()]);
    const lookup = { name: `${TABLE}: one lookup through NATS`, unit: 'ms', ours: ms.bus };
    return [
      cost({ ...lookup, baseline: ms.whole, against: 'servers that hold the table' }),
      cost({ ...lookup, baseline: 1.2 * ms.whole + 30 * ms.tick, against: '1.2x that, and 30 ticks', atMost: 1 }),
    ];
  });

export const shardMemory = () =>
  withBuses(async (start, startBus) => {
    const root = mkdtempSync(join(tmpdir(), 'helix-ot-bench-'));
    try {
      const [source, state] = [join(root, 'public'), join(root, 'private')];
      const argument = { name: 'large', folder: source, state, count: LARGE_KEYS, shards: SHARDS };
      const job = await callIsolated('node', new URL('replica-jobs.js', import.meta.url), {
        name: 'publishShards',
        argument,
      });
      const worker = await start('worker', {
        source,
        publisherKey: job.publisherKey,
        nats: await startBus(),
        shard: 0,
      });
      const [shardMb, tickMs] = [job.bytes / SHARDS / 1e6, (await race({ tick: await tick() })).tick];
      const memory = (who, peak, times) =>
        cost({
          name: `${TABLE}: peak memory of ${who}`,
          unit: 'MB',
          ours: peak / 1e6,
          baseline: times * shardMb + 200,
          against: `${times}x a shard, and 200 MB`,
          atMost: 1,
        });
      const time = (what, ms) =>
        cost({
          name: `${TABLE}: processor time ${what}`,
          unit: 'µs',
          ours: 1000 * ms,
          baseline: 1000 * tickMs,
          against: 'a tick',
        });
      return [
        memory('the publisher', job.peak, 2),
        memory('a worker', await worker.call('peakBytes'), 1.1),
        time('to publish, each key', job.buildMs / LARGE_KEYS),
        time('to change one record', job.updateMs),
      ];
    } finally {
      rmSync(root, { recursive: true });
    }
  });
