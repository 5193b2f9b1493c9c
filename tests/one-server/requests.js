// Requests from a known seed, and their responses. A test file that uses the first must spy on the source of randomness:
//   vi.mock('../../src-ts/util/random.js', { spy: true });
import { rowLayoutWith } from '../../src-ts/replica/format/rows.js';
import { randomBytes } from '../../src-ts/util/random.js';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { join, maskProducts, secretOf } from './model.js';
import { layOut } from './model-server.js';
import { pack, plus, top } from './ring.js';

export const shapeOf = ({ m, B }) => ({ buckets: m, bucketBytes: B });

/** The library's request in one of the model's layouts, which need not be the best for its shape. */
export async function requestWith(lattice, layout, positions, seed) {
  const shape = shapeOf(layout);
  randomBytes.mockReturnValueOnce(seed.slice());
  return (await lattice.prepare(shape, rowLayoutWith(shape, layout.g))).select(Uint32Array.from(positions));
}

/** A table of random buckets: its `roots`, and for some positions the `rowsAt` and the `bucketsAt` them. */
export function randomTable(layout) {
  const random = seeded(layout.m);
  const halves = range(2, () => range(layout.m, () => random(layout.B)));
  const laidOut = halves.map((buckets) => layOut(layout, buckets));
  return {
    roots: join(laidOut.map(({ root }) => root)),
    rowsAt: (positions) => laidOut.map(({ rows }, f) => rows[Math.floor(positions[f] / layout.g)].slice()),
    bucketsAt: (positions) => join(halves.map((buckets, f) => buckets[positions[f]])),
  };
}

/**
 * The masks and body that decrypt to two rows. Knowing the seed saves the seconds that a server spends on each block.
 * @param noise Gives the noise in a column, where a byte's step is 512.
 */
export function responseOf(layout, rows, seed, noise = () => 0) {
  const masks = seeded('masks')(2 * 4352 * layout.c);
  const bodies = rows.map((row, f) => {
    const noisy = Float64Array.from(row, (byte, n) => 512 * byte + noise(n));
    return pack(top(plus(maskProducts(layout, masks, f, secretOf(seed)), noisy), 17, 10), 10);
  });
  return [masks, join(bodies)];
}
