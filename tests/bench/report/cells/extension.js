// Masny and Rindal's table of extensions, and Guo, Katz, Wang and Yu's OTs at three bandwidths.
import { measuring, rowOf } from './cell.js';
import { timeJob, WAN } from './receiver.js';

const VARIANTS = {
  KOS: { k: 1 },
  'ext-Su': { variant: 'ext-Su' },
  'ext-Su+': { variant: 'ext-Su+' },
  'ext-Su+, N = 2^76': { variant: 'ext-Su+', bits: 76 },
  'ext-Su pi': { variant: 'ext-Su pi' },
  'ext-Uu pi': { variant: 'ext-Uu pi' },
};
const HASHED_BY_SHAKE = ['ext-Su', 'ext-Su+'];

/** The paper's protocols: IKNP with MMO, and KOS with TMMO. */
const SECURITIES = { 'semi-honest': { k: 1, hash: 'mmo' }, malicious: { k: 1, hash: 'tmmo' } };
const COUNT_BY_MEGABITS = { 5000: 2 ** 21, 1000: 2 ** 20, 200: 2 ** 18 };

export const needsSender = true;

function variants(table, link, settings) {
  return Object.entries(VARIANTS).flatMap(([row, options]) =>
    rowOf(table, row, (count) => {
      const job = { kind: options.bits ? 'oneOfN' : 'extension', count, options, link };
      const slowHash = settings.backend === 'wasm-simd' && HASHED_BY_SHAKE.includes(options.variant);
      return {
        slow: count === 2 ** 24 && (link !== undefined || slowHash),
        measure: async () => (await timeJob(job, settings, { most: link ? 1 : 5, budgetMs: 400 })).ms,
      };
    }),
  );
}

function bandwidths(settings) {
  return Object.entries(SECURITIES).flatMap(([security, options]) =>
    ['Chosen', 'Correlated', 'Random'].flatMap((name) =>
      rowOf('bandwidths', `${name}, ${security}`, (megabits) => {
        const count = COUNT_BY_MEGABITS[megabits];
        const flavour = name.toLowerCase();
        const job = { kind: 'flavour', count, options: { ...options, security, flavour }, link: { megabits } };
        return { measure: async () => count / (1000 * (await timeJob(job, settings, { budgetMs: 300 })).ms) };
      }),
    ),
  );
}

export const cells = (settings) => [
  ...variants('extensionLan', undefined, settings),
  ...variants('extensionWan', WAN, settings),
  ...bandwidths(settings),
];

export default measuring(cells);
