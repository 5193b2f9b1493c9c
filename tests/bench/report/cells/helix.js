// Abadi and Desmedt's tables. As in the paper, all the parties share one thread.
import { channelPair, OneOfNReceiver, OneOfNSender } from 'helix-ot/ot';
import { someChoices, start } from '../../../ot/base/support.js';
import { PUBLISHED } from '../published.js';
import { bestRun, keyOf, measuring, rowOf, timed } from './cell.js';
import { PHASES, timePhases } from './phases.js';

/** These messages fill 4 GiB, which is more than an array or WebAssembly holds. */
export const LARGEST_N = 2 ** 28;
const LARGEST_BATCH = 10 ** 7;

/** One transfer at each size. Those that no array holds pass in two halves of 8 bytes. */
export function bySize(settings, sizes) {
  const { rows, columns } = PUBLISHED.phases;
  return sizes.flatMap((size) => {
    const n = settings.quick ? Math.min(size, 256) : size;
    const cell = (protocol, t, labels) => ({
      keys: Object.values(labels).map((row) => keyOf('phases', row, size)),
      ...((settings.backend !== 'wasm-simd' || size < LARGEST_N) && {
        async measure() {
          const times = await timePhases({ protocol, n, t, slices: size < LARGEST_N ? 1 : 2 }, settings);
          return Object.keys(labels).map((phase) => times[phase]);
        },
      }),
    });
    const byPhase = (name) => ({
      ...Object.fromEntries(PHASES.map((phase) => [phase, `${name} ${phase}`]).filter(([, row]) => row in rows)),
      ms: `${name} total`,
    });
    const byT = Object.entries({ 'Priority total, t = 2': 2, 'Priority total, t = n/16': n / 16 })
      .filter(([row]) => rows[row][columns.indexOf(size)] !== null)
      .map(([row, t]) => cell('priority', t, { ms: row }));
    return [cell('helix', 1, byPhase('Helix')), cell('priority', 1, byPhase('Priority')), ...byT];
  });
}

/** Semi-honest 1-of-N extension on chosen messages of one byte, with its base OTs. */
async function timeOneOfN(n, count, { backend, quick }) {
  const options = { bits: Math.log2(n), security: 'semi-honest', backend };
  const messages = Array.from({ length: n }, (_, choice) => new Uint8Array(count).fill(choice));
  const choices = Uint8Array.from(someChoices(count, n));
  const out = new Uint8Array(count);
  async function run() {
    const [a, b] = channelPair();
    const [sender, receiver] = await Promise.all([OneOfNSender.setup(a, options), OneOfNReceiver.setup(b, options)]);
    await Promise.all([sender.send(messages, 1), receiver.receive(choices, count, 1, { out })]);
    for (const party of [sender, receiver]) party.close();
  }
  const { ms } = await bestRun(() => timed(run), { quick });
  if (out.some((message, i) => message !== choices[i])) throw new Error('a wrong message came back');
  return ms;
}

function byTransfers(settings) {
  const sized = (count) => (settings.quick ? 20 : count);
  const many = (protocol, n, count, t) => ({
    slow: count > LARGEST_BATCH && settings.backend === 'wasm-simd',
    async measure() {
      const batches = Math.ceil(count / LARGEST_BATCH);
      return (await timePhases({ protocol, n, t, count: sized(count), batches }, settings)).ms;
    },
  });
  const oneOfN = (n, count) => ({ measure: () => timeOneOfN(n, sized(count), settings) });
  return [
    ...rowOf('transfers', 'Helix', (count) => many('helix', 2, count)),
    ...rowOf('transfers', 'Priority', (count) => many('priority', 2, count)),
    ...rowOf('sixteen', 'Helix', (count) => many('helix', 16, count)),
    ...[2, 12].flatMap((t) => rowOf('sixteen', `Priority, t = ${t}`, (count) => many('priority', 16, count, t))),
    ...rowOf('sixteen', 'KK13', (count) => oneOfN(16, count)),
    ...rowOf('widths', 'Helix', (n) => many('helix', n, 50_000)),
    ...rowOf('widths', 'KK13', (n) => oneOfN(n, 50_000)),
  ];
}

function baseOts({ backend, quick }) {
  const choices = someChoices(quick ? 2 : 128);
  const messages = [0, 1].map((value) => new Uint8Array(16 * choices.length).fill(value));
  return ['Naor-Pinkas', 'Chou-Orlandi', 'Masny-Rindal'].map((name) => {
    const run = () => Promise.all(start(choices, { protocol: name.toLowerCase(), messages, backend }));
    return {
      keys: [keyOf('besideBase', '1 of 2', name)],
      measure: async () => [(await bestRun(() => timed(run), { most: 10, quick })).ms],
    };
  });
}

const SIZES = PUBLISHED.phases.columns.filter((n) => n < LARGEST_N);

export const cells = (settings) => [...baseOts(settings), ...bySize(settings, SIZES), ...byTransfers(settings)];

export default measuring(cells);
