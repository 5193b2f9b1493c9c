// Stands in for src-ts/util/random.ts where a test pins a transcript:
//   vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));
import { seeded } from './bytes.js';

let next = seeded('');

export function reseed(seed) {
  next = seeded(seed);
}

export const randomBytes = (length) => next(length);

export function fillRandom(bytes) {
  bytes.set(next(bytes.length));
  return bytes;
}
