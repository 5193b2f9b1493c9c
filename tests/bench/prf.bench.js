// Dark Matter, in evaluations per tick. Every figure counts transposition, and copying in and out of WebAssembly.
import { channelPair, darkMatter, dealShares, generateKey, sharedDarkMatter } from 'helix-ot/prf';
import { Matrix } from '../../dist/prf/matrix.js';
import { Suite } from '../../dist/prf/suite.js';
import { randomBytes } from '../../dist/random.js';
import { cost, race, speedup, TIMED_BACKENDS, tick } from './measure.js';

const COUNT = 4096;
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
    const { key, id } = generateKey(options.params);
    const prf = await darkMatter({ key, id, ...options });
    const inputs = randomBytes((COUNT * key.length) / 2);
    const words = Array.from({ length: 256 }, (_, i) => `word ${i}`);
    const best = await race(
      { tick: await tick(), weak: () => prf.weak(inputs), hashed: () => prf.evaluateMany(words) },
      { sampleMs: 20 },
    );
    const target = options.params === 'DM256' ? { x86: 1000, 'wasm-simd': 230 }[options.backend] : undefined;
    return [
      inTicks(`weak, ${where}`, best.weak, COUNT, best.tick, target),
      inTicks(`with both hashes, ${where}`, best.hashed, words.length, best.tick),
    ];
  });

/** The product over Z2, then the product over Z3 in each of its three ways, on bits and on trits. */
export const phases = () =>
  everywhere(async (options, where) => {
    const suite = await Suite.load(options);
    const { key, id } = generateKey(options.params);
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

/** Both parties in one thread, over a channel in memory, against `weak` on a batch of the same size. */
export const twoParty = () =>
  everywhere(async (options, where) => {
    const { key, id } = generateKey(options.params);
    const prf = await darkMatter({ key, id, ...options });
    const party = () => sharedDarkMatter({ key: randomBytes(key.length), id, ...options });
    const parties = [await party(), await party()];
    const inputs = parties.map(() => randomBytes((COUNT * key.length) / 2));
    const contestants = { tick: await tick(), plain: () => prf.weak(inputs[0]) };
    const targets = { 'two-round': 8, 'four-round': 15 };
    for (const protocol of Object.keys(targets)) {
      const deal = () => dealShares(COUNT, { protocol, ...options });
      // A run wipes its deal, so the time includes putting it back. Only a benchmark may use one twice.
      const saved = await deal();
      const dealt = saved.map((bytes) => bytes.slice());
      const channels = channelPair();
      contestants[`${protocol} dealer`] = deal;
      contestants[protocol] = () =>
        Promise.all(
          parties.map((each, i) => {
            dealt[i].set(saved[i]);
            return each.weak(channels[i], inputs[i], dealt[i]);
          }),
        );
    }
    const best = await race(contestants, { sampleMs: 20 });
    return Object.entries(targets).flatMap(([protocol, atMost]) => [
      cost({
        name: `${protocol} online, ${where}`,
        unit: 'ns',
        ours: (1e6 * best[protocol]) / COUNT,
        baseline: (1e6 * best.plain) / COUNT,
        against: 'the plain PRF',
        atMost: options.params === 'DM256' ? atMost : undefined,
      }),
      inTicks(`${protocol} online, in ticks, ${where}`, best[protocol], COUNT, best.tick),
      inTicks(`${protocol} dealer, ${where}`, best[`${protocol} dealer`], COUNT, best.tick),
    ]);
  });
