// Masny and Rindal's table of base OTs, and Chou's costs for each party.
import { PUBLISHED } from '../published.js';
import { keyOf, measuring, rowOf } from './cell.js';
import { timeJob, WAN } from './receiver.js';

const PROTOCOLS = {
  'Chou-Orlandi': 'chou-orlandi',
  'Naor-Pinkas': 'naor-pinkas',
  'Masny-Rindal': 'masny-rindal',
  'Masny-Rindal on ML-KEM': 'masny-rindal-mlkem',
};

export const needsSender = true;

export function cells(settings) {
  const time = (protocol, count, link) =>
    timeJob({ kind: 'base', count, options: { protocol }, link }, settings, { most: link ? 1 : 15, budgetMs: 150 });
  const table = (name, link) =>
    Object.entries(PROTOCOLS).flatMap(([row, protocol]) =>
      rowOf(name, row, (count) => ({ measure: async () => (await time(protocol, count, link)).ms })),
    );
  const byParty = PUBLISHED.simplest.columns.map((count) => ({
    keys: ['Sender', 'Receiver'].map((row) => keyOf('simplest', row, count)),
    async measure() {
      const { sender, receiver } = await time('chou-orlandi', count);
      return [sender, receiver].map(({ busyMs }) => (1000 * busyMs) / count);
    },
  }));
  const bytes = rowOf('baseBytes', 'One OT', (name) => ({
    measure: async () => (await time(PROTOCOLS[name], 1)).receiver.bytes,
  }));
  // The bytes are the same everywhere, and counting them first warms up the engine.
  return [...bytes, ...table('baseLan'), ...table('baseWan', WAN), ...byParty];
}

export default measuring(cells);
