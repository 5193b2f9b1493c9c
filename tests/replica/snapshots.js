// Snapshots of seeded buckets, for tests of the scan.
import { loadMachine } from '../../src-ts/replica/build/machine.js';
import { Draft } from '../../src-ts/replica/store/snapshot.js';
import { OtError } from '../../src-ts/util/errors.js';
import { seeded } from '../support/bytes.js';

/** Two halves, each an array of buckets. */
export function randomHalves({ buckets, bucketBytes }, seed = '') {
  const random = seeded(`${buckets} of ${bucketBytes} ${seed}`);
  return [0, 1].map(() => Array.from({ length: buckets }, () => random(bucketBytes)));
}

export async function snapshotOf(halves, options) {
  const machine = { ...(await loadMachine(options)), segmentBytes: options?.segmentBytes };
  const draft = new Draft({ buckets: halves[0].length, bucketBytes: halves[0][0].length }, machine);
  for (const [half, buckets] of halves.entries())
    for (const [i, bytes] of buckets.entries()) draft.bucket(half, i).set(bytes);
  return draft.seal();
}

/** The buckets in two servers' answers. It throws as a lookup does if they are false. */
export function verified(queries, { shape, roots }, positions, answers) {
  const { buckets, valid } = queries.check(shape, positions, queries.combine(...answers), roots);
  if (!valid) throw new OtError('INTEGRITY', 'the answers are false');
  return buckets;
}

/** What a receiver should get for some positions. */
export const bucketsAt = (halves, positions) => Buffer.concat(Array.from(positions, (at, i) => halves[i % 2][at]));

/** Bytes compare far faster this way than by `toEqual`. */
export const same = (a, b) => Buffer.compare(a, b) === 0;
