// Cells that go wrong in each way, for report.test.js.
import { measuring } from './cells/cell.js';

const cell = (key, measure, slow) => ({ keys: [key], measure, slow });

export const cells = () => [
  cell('before', async () => [1]),
  cell('throws', () => Promise.reject(new Error('no luck'))),
  cell('crashes', () => process.exit(3)),
  cell('stalls', () => new Promise(() => {})),
  cell('slow', async () => [2], true),
  cell('after', async () => [3]),
];

export default measuring(cells);
