// A rounding that truncates still passes a round trip, but eats the margin. So the noise is measured.
import { expect, test, vi } from 'vitest';
import { loadLattice } from '../../src-ts/replica/client/one-server/lattice.js';
import { hex, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { join, layoutWith, noisyRow } from './model.js';
import { modelServer } from './model-server.js';
import { requestWith } from './requests.js';
import { centre, D, plus } from './ring.js';

vi.mock('../../src-ts/util/random.js', { spy: true });

/** The specification's variance in half steps, for bytes of the greatest size, with the body's rounding. */
function varianceOf({ R, b }) {
  const scan = (R * 128 ** 2 * (10.5 + 4 ** (32 - b) / 12)) / 2 ** 46;
  const packing = ((D - 1) * D * (2 ** 46 * 10.5 + (2 ** 50 * 2) / 3)) / 12 / 2 ** 78;
  const mask = (D * 2) / 3 / 12 / 2 ** 16;
  return { scan, all: scan + packing + mask + 0.25 ** 2 / 3 };
}

test("with the worst bytes and the fewest bits, the model's server answers rightly, with the formula's noise", async () => {
  const [layout, random, lattice] = [layoutWith(512, 1760, 1), seeded('noise'), await loadLattice()];
  const halves = range(2, () => range(layout.m, () => random(layout.B).map((byte) => 127 + (byte & 1))));
  const { roots, masks, rows, answer } = modelServer(layout, halves);
  const noise = [];
  for (let lookup = 0; lookup < 10; lookup++) {
    const [positions, seed] = [[(lookup * 97) % layout.m, layout.m - 1 - lookup], random(32)];
    const request = await requestWith(lattice, layout, positions, seed);
    const body = answer(request.bytes);
    const { buckets, valid } = await request.open(masks, body, roots);
    expect([hex(buckets), valid]).toEqual([hex(join(halves.map((half, f) => half[positions[f]]))), true]);
    for (const f of [0, 1]) {
      const offsets = plus(noisyRow(layout, { masks, body }, f, seed), rows[f][positions[f]], -512);
      noise.push(...offsets.map((offset) => centre(offset, 2 ** 17) / 256));
    }
  }
  const meanSquare = noise.reduce((sum, x) => sum + x * x, 0) / noise.length;
  const { scan, all } = varianceOf(layout);
  // The receiver's share is the scan's. A selector that is truncated, or a bit too short, would make it four times as much.
  expect(Math.abs(meanSquare - all)).toBeLessThan(scan / 3);
  expect(noise.reduce((most, x) => Math.max(most, Math.abs(x)))).toBeLessThan(0.6);
});
