// Dark Matter, in evaluations per tick. Every figure counts transposition, and copying in and out of WebAssembly.
import {
  channelPair,
  createOprfClient,
  createOprfHelper,
  createOprfSender,
  darkMatter,
  dealShares,
  generatePrfKey,
  sharedDarkMatter,
} from 'helix-ot/prf';
import { Matrix } from '../../dist/prf/matrix.js';
import { Suite } from '../../dist/prf/suite.js';
import { randomBytes } from '../../dist/util/random.js';
import { cost, NATIVE, race, speedup, TIMED_BACKENDS, tick } from './measure.js';

const COUNT = 4096;
/** Enough for one run to outlast the grain of a browser's clock. */
const SHARED_COUNT = 8192;
const SETS = ['DM256', 'DM384'];
const QUICK = { rounds: 5, sampleMs: 12 };

const inTicks = (name, ms, count, tickMs, atLeast) =>
  speedup({ name, unit: 'ns', ours: (1e6 * ms) / count, baseline: 1e6 * tickMs, against: 'a tick', atLeast });

/** Runs a benchmark for each back end and parameter set. */
async function everywhere(benchmark) {
  const results = [];
  for (const backend of TIMED_BACKENDS) {
    for (const params of SETS) results.push(...(await benchmark({ backend, params }, `${params}, ${backend}`)));
  }
  return results;
}

export const evaluation = () =>
  everywhere(async (options, where) => {
    const { key, id } = generatePrfKey(options.params);
    const prf = await darkMatter({ key, id, ...options });
    const inputs = randomBytes((COUNT * key.length) / 2);
    const words = Array.from({ length: 256 }, (_, i) => `word ${i}`);
    const best = await race(
      { tick: await tick(), weak: () => prf.weak(inputs), hashed: () => prf.evaluateMany(words) },
      { sampleMs: 20 },
    );
    const target = options.params === 'DM256' ? { [NATIVE]: 1000, 'wasm-simd': 230 }[options.backend] : undefined;
    return [
      inTicks(`weak, ${where}`, best.weak, COUNT, best.tick, target),
      inTicks(`with both hashes, ${where}`, best.hashed, words.length, best.tick),
    ];
  });

/** The product over Z2, then the product over Z3 in each of its three ways, on bits and on trits. */
export const phases = () =>
  everywhere(async (options, where) => {
    const suite = await Suite.load(options);
    const { key, id } = generatePrfKey(options.params);
    const matrix = new Matrix(suite, id);
    const count = 1024;
    const [w, x, keys] = [1, 1, 2].map((strings) => randomBytes(strings * count * suite.bytes));
    const [z, out] = [suite.randomTrits(count), new Uint8Array(22 * count)];
    const contestants = {
      'Toeplitz, one key': () => suite.addProduct(w, key, x),
      'Toeplitz, a key each': () => suite.addProduct(w, keys, x),
    };
    for (const way of ['naive', 'packed', 'lookup']) {
      contestants[`Z3 ${way}, bits`] = () => matrix.timesBits(w, out, way);
      contestants[`Z3 ${way}, trits`] = () => matrix.timesTrits(z, out, way);
    }
    const best = await race({ tick: await tick(), ...contestants }, QUICK);
    return Object.keys(contestants).map((name) => inTicks(`${name}, ${where}`, best[name], count, best.tick));
  });

/** The best milliseconds of each phase of a protocol, and of `others` between its runs. A deal serves only once. */
async function timeProtocol(parties, inputs, options, others) {
  const [best, channels] = [{}, channelPair()];
  async function timed(name, work) {
    const start = performance.now();
    const result = await work();
    best[name] = Math.min(best[name] ?? Infinity, performance.now() - start);
    return result;
  }
  for (let round = 0; round < 4; round++) {
    for (let run = 0; run < 5; run++) {
      const dealt = await timed('dealer', () => dealShares(SHARED_COUNT, options));
      const batches = await timed('offline', () => parties.map((party, i) => party.prepare(dealt[i])));
      await timed('online', () => Promise.all(batches.map((batch, i) => batch.weak(channels[i], inputs[i]))));
    }
    for (const [name, ms] of Object.entries(await race(others, { rounds: 2, sampleMs: 10 }))) {
      best[name] = Math.min(best[name] ?? Infinity, ms);
    }
  }
  return best;
}

/** Both parties in one thread, over a channel in memory, against `weak` on a batch of the same size. */
export const twoParty = () =>
  everywhere(async (options, where) => {
    const { key, id } = generatePrfKey(options.params);
    const prf = await darkMatter({ key, id, ...options });
    const party = () => sharedDarkMatter({ key: randomBytes(key.length), id, ...options });
    const parties = [await party(), await party()];
    const inputs = parties.map(() => randomBytes((SHARED_COUNT * key.length) / 2));
    const others = { tick: await tick(), plain: () => prf.weak(inputs[0]) };
    const results = [];
    for (const [protocol, atMost] of Object.entries({ 'two-round': 8, 'four-round': 15 })) {
      const best = await timeProtocol(parties, inputs, { protocol, ...options }, others);
      results.push(
        cost({
          name: `${protocol} against plain, ${where}`,
          unit: 'ns',
          ours: (1e6 * best.online) / SHARED_COUNT,
          baseline: (1e6 * best.plain) / SHARED_COUNT,
          against: 'the plain PRF',
          atMost: options.params === 'DM256' ? atMost : undefined,
        }),
        ...['dealer', 'offline', 'online'].map((phase) =>
          inTicks(`${protocol} ${phase}, ${where}`, best[phase], SHARED_COUNT, best.tick),
        ),
      );
    }
    return results;
  });

/** All roles in one thread, over channels in memory, with both hashes and the making of tuples. */
export const oblivious = () =>
  everywhere(async (options, where) => {
    const dialling = (serve) => () => {
      const [near, far] = channelPair();
      serve(far);
      return near;
    };
    const helper = await createOprfHelper(options);
    const key = generatePrfKey(options.params);
    const sender = await createOprfSender({
      trustedClients: true,
      ...key,
      ...options,
      helper: dialling(helper.serveSender),
      helperless: true,
    });
    const alone = await createOprfClient({ ...options, sender: dialling(sender.serve) });
    const helped = await createOprfClient({
      ...options,
      sender: dialling(sender.serve),
      helper: dialling(helper.serveClient),
    });
    const words = Array.from({ length: 512 }, (_, i) => `word ${i}`);
    const few = words.slice(0, 8);
    const best = await race(
      { tick: await tick(), helped: () => helped.evaluateMany(words), alone: () => alone.evaluateMany(few) },
      QUICK,
    );
    for (const role of [alone, helped, sender, helper]) role.close();
    return [
      inTicks(`OPRF with a helper, ${where}`, best.helped, words.length, best.tick),
      inTicks(`OPRF without a helper, ${where}`, best.alone, few.length, best.tick),
    ];
  });
