// Lookups across three processes on loopback. The receiver runs on WebAssembly, as in a browser; the servers are native.
import { once } from 'node:events';
import { connect } from 'helix-ot';
import WebSocket from 'ws';
import { cost, race } from './measure.js';
import { checkRow, startServers, withParties } from './party.js';

const ROWS = 2 ** 24;
const backend = 'wasm-simd';

async function bareStream(start, bytes) {
  const client = await start('bareClient', { url: (await start('bareServer')).url });
  return () => client.call('stream', bytes);
}

const againstStream = (name, ours, baseline, atMost) =>
  cost({ name, unit: 'ms', ours, baseline, against: 'a bare HTTP stream of the deck', atMost });

const underLimit = (name, unit, ours, limit) =>
  cost({ name, unit, ours, baseline: limit, against: 'the limit', atMost: 1 });

export const helix = () =>
  withParties(async (start) => {
    const { sender, helper, urls } = await startServers(start, { rows: ROWS });
    const receiver = await connect({ ...urls, backend });
    let mostBytes = 0;
    const traffic = () => receiver.stats.bytesSent + receiver.stats.bytesReceived;
    async function ours() {
      const before = traffic();
      checkRow(await receiver.get(12_345_678), 12_345_678);
      mostBytes = Math.max(mostBytes, traffic() - before);
    }
    const best = await race({ ours, bare: await bareStream(start, 32 * ROWS) });
    await receiver.close();
    return [
      againstStream('Helix, 2^24 rows of 16 bytes', best.ours, best.bare, 1.3),
      underLimit(
        "the sender's peak memory above the table",
        'MB',
        ((await sender.call('peakBytes')) - 16 * ROWS) / 1e6,
        150,
      ),
      underLimit("the helper's peak memory", 'MB', (await helper.call('peakBytes')) / 1e6, 150),
      underLimit("the receiver's traffic for one lookup", 'B', mostBytes, 1000),
    ];
  });

export const priority = () =>
  withParties(async (start) => {
    const { urls } = await startServers(start, { rows: ROWS, allowance: 2 ** 20 });
    const indices = Uint32Array.from({ length: 2 ** 20 }, (_, i) => Math.imul(i, 0x9e3779b1) >>> 8);
    const [native, wasm] = [await connect(urls), await connect({ ...urls, backend })];
    const streamed = (receiver) => async () => {
      for await (const { index, record } of receiver.stream(indices)) checkRow(record, index);
    };
    async function allAtOnce() {
      const rows = await native.getMany(indices);
      for (let i = 0; i < rows.length; i++) checkRow(rows[i], indices[i]);
    }
    const contestants = {
      [`stream, receiver on ${native.backend}`]: streamed(native),
      [`stream, receiver on ${wasm.backend}`]: streamed(wasm),
      [`getMany, receiver on ${native.backend}`]: allAtOnce,
    };
    const best = await race({ ...contestants, bare: await bareStream(start, 32 * ROWS) }, { rounds: 4 });
    await Promise.all([native.close(), wasm.close()]);
    return Object.keys(contestants).map((how) =>
      againstStream(`Priority, 2^20 of 2^24: ${how}`, best[how], best.bare, 4),
    );
  });

export const session = () =>
  withParties(async (start) => {
    const socket = new WebSocket((await start('bareServer')).url);
    await once(socket, 'open');
    const message = new Uint8Array(9);
    const echo = () => new Promise((resolve) => socket.once('message', resolve).send(message));
    const results = [];
    for (const exponent of [17, 20, 24]) {
      const rows = 2 ** exponent;
      const receiver = await connect({ ...(await startServers(start, { rows, allowance: 2 ** 17 })).urls, backend });
      const open = await receiver.session();
      let lookups = 0;
      async function ours() {
        const index = Math.imul(lookups++, 0x9e3779b1) & (rows - 1);
        checkRow(await open.get(index), index);
      }
      const best = await race({ ours, echo }, { rounds: 40 });
      await receiver.close();
      const name = `a lookup in a session, 2^${exponent} rows`;
      results.push(
        cost({
          name,
          unit: 'µs',
          ours: 1e3 * best.ours,
          baseline: 1e3 * best.echo,
          against: 'a bare WebSocket echo',
          atMost: 2,
        }),
      );
    }
    socket.terminate();
    return results;
  });

export const receiverMemory = () =>
  withParties(async (start) => {
    const [small, large] = [await startServers(start, { rows: 2 ** 22 }), await startServers(start, { rows: ROWS })];
    async function peak({ urls }, security) {
      const receiver = await start('receiver', { ...urls, security, backend });
      await receiver.call('get', 5);
      return (await receiver.call('peakBytes')) / 1e6;
    }
    const results = [];
    for (const security of ['computational', 'unconditional']) {
      const [baseline, ours] = [await peak(small, security), await peak(large, security)];
      results.push(
        cost({
          name: `peak memory, ${security} Helix, 2^24 rows`,
          unit: 'MB',
          ours,
          baseline,
          against: 'the same at 2^22 rows',
        }),
      );
    }
    return results;
  });

/** 200 receivers make 10,000 lookups on 10,000 rows, and check each. */
export const load = () =>
  withParties(async (start) => {
    const [rows, crowd, each] = [10_000, 200, 50];
    const { urls } = await startServers(start, { rows });
    const receivers = await Promise.all(Array.from({ length: crowd }, () => connect(urls)));
    async function lookUp(receiver, seed) {
      const latencies = [];
      for (let i = 0; i < each; i++) {
        const [index, began] = [(seed * each + i) % rows, performance.now()];
        checkRow(i % 2 ? await receiver.get(index) : (await receiver.getMany([index, 0]))[0], index);
        latencies.push(performance.now() - began);
      }
      return latencies;
    }
    async function run(active) {
      const began = performance.now();
      const latencies = (await Promise.all(active.map(lookUp))).flat().sort((a, b) => a - b);
      const percentile = (share) => latencies[Math.floor(share * latencies.length)];
      return { perSecond: (1000 * latencies.length) / (performance.now() - began), percentile };
    }
    const [all, alone] = [await run(receivers), await run(receivers.slice(0, 1))];
    await Promise.all(receivers.map((receiver) => receiver.close()));
    const against = 'one receiver alone';
    return [
      cost({
        name: '200 receivers, 10,000 lookups: throughput',
        unit: '/s',
        ours: all.perSecond,
        baseline: alone.perSecond,
        against,
      }),
      ...[0.5, 0.9, 0.99].map((share) =>
        cost({
          name: `latency, percentile ${100 * share}`,
          unit: 'ms',
          ours: all.percentile(share),
          baseline: alone.percentile(share),
          against,
        }),
      ),
    ];
  });
