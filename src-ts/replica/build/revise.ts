// Decides how one version leads to the next: by changing a few buckets, or by laying all the entries out anew.
import type { ByteList } from '../../records/byte-list.js';
import { figure } from '../../records/limits.js';
import { OtError } from '../../util/errors.js';
import type { Work } from '../../util/work.js';
import { twoServerBytes } from '../format/calls.js';
import { recordBytesOf } from '../format/entries.js';
import { bytesOfShape, type Manifest } from '../format/manifest.js';
import type { Shape } from '../format/shape.js';
import { runBytesOf } from '../format/shelf.js';
import type { Contents, Version } from '../store/version.js';
import { type Changes, type Comparison, type Edited, edit, entriesAfter, entriesIn } from './changes.js';
import { layOut } from './lay-out.js';
import { planFor, USUAL_BUCKET_BYTES } from './plan.js';
import type { Tools } from './tools.js';

export type Revised = Pick<Contents, 'snapshot' | 'count' | 'update'>;

/** A whole table is laid out anew if that brings its size, or its buckets' or its runs', below this share. */
const SHRINK = 2 / 3;
const MIN_SHRINK_BYTES = 2 ** 16;

export const anew = async (entries: ByteList, tools: Tools, work: Work): Promise<Revised> => ({
  snapshot: await layOut(entries, tools, work),
  count: entries.count,
});

const updateOf = ({ version, manifest }: Version, { snapshot, added, positions }: Edited): Revised => ({
  snapshot,
  count: manifest.count + added,
  update: { from: version, positions },
});

export function isWorthShrinking(now: Shape, best: Shape): boolean {
  const runOf = ({ shelf }: Shape): number => (shelf ? runBytesOf(shelf) : 0);
  if (runOf(best) < SHRINK * runOf(now) || 2 * best.bucketBytes < now.bucketBytes) return true;
  // A small replica may have grown past its plan because of its tags, and would do so again.
  const shrinks = bytesOfShape(best) < SHRINK * bytesOfShape(now) || best.bucketBytes < SHRINK * now.bucketBytes;
  return shrinks && bytesOfShape(now) > MIN_SHRINK_BYTES;
}

/** How a refusal names a new entry's record, and ends. Without it, lookups may grow by any amount. */
export interface Guard {
  describe(index: number): string;
  remedy: string;
}

/**
 * One long record makes every lookup dearer, and may well be a mistake.
 * @throws {@link OtError} `BAD_TABLE` if the next shape would more than double a lookup's bytes. It names the longest entry.
 */
export function checkGrowth(last: Manifest, next: Shape, newEntries: ByteList, { describe, remedy }: Guard): void {
  const [before, after] = [twoServerBytes(last), twoServerBytes(next)];
  if (last.count === 0 || after <= 2 * before || newEntries.count === 0) return;
  let longest = 0;
  for (let i = 1; i < newEntries.count; i++) if (newEntries.at(i).length > newEntries.at(longest).length) longest = i;
  const cause = `the record at ${describe(longest)}, of ${figure(recordBytesOf(newEntries.at(longest)))} bytes,`;
  const growth = `would take every lookup from ${figure(before)} bytes to ${figure(after)}`;
  throw new OtError('BAD_TABLE', `${cause} ${growth}, so the table stays as it is. If that is meant, ${remedy}`);
}

/** Whether the buckets may have been widened for an entry that has gone. Where many are as long, that is soon seen. */
async function lostItsLongest({ snapshot, longestRemoved }: Edited, work: Work): Promise<boolean> {
  const { bucketBytes } = snapshot.shape;
  if (bucketBytes <= USUAL_BUCKET_BYTES || 4 * longestRemoved < bucketBytes) return false;
  for await (const entries of entriesIn(snapshot, work)) {
    if (entries.some(({ length }) => length >= SHRINK * longestRemoved)) return false;
  }
  return true;
}

export async function withChanges(
  last: Version,
  changes: Changes,
  tools: Tools,
  work: Work,
  guard?: Guard,
): Promise<Revised> {
  const edited = await edit(last.snapshot, changes, work);
  if (edited && !(await lostItsLongest(edited, work))) return updateOf(last, edited);
  const entries = await entriesAfter(last.snapshot, changes, work);
  const best = await planFor(tools.kernels, entries, work);
  if (edited && !isWorthShrinking(last.manifest, best)) return updateOf(last, edited);
  if (guard) checkGrowth(last.manifest, best, changes.set, guard);
  return anew(entries, tools, work);
}

/** The next version has exactly these entries, which were sealed under the same key as the last and would best take that shape. */
export async function withEntries(
  last: Version,
  entries: ByteList,
  { changes, best }: Comparison & { best: Shape },
  tools: Tools,
  work: Work,
): Promise<Revised> {
  const edited = changes && !isWorthShrinking(last.manifest, best) && (await edit(last.snapshot, changes, work));
  return edited ? updateOf(last, edited) : anew(entries, tools, work);
}
