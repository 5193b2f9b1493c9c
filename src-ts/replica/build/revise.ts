// Decides how one version leads to the next: by changing a few buckets, or by laying all the entries out anew.
import type { ByteList } from '../../records/byte-list.js';
import type { Work } from '../../util/work.js';
import { bytesOfShape } from '../format/manifest.js';
import type { Contents, Version } from '../store/version.js';
import { type Changes, type Comparison, edit, entriesAfter } from './changes.js';
import { layOut } from './lay-out.js';
import { histogramOf, planShape } from './plan.js';
import type { Tools } from './tools.js';

export type Revised = Pick<Contents, 'snapshot' | 'count' | 'update'>;

/** A whole table is laid out anew if that brings its size, or its buckets', below this share. */
const SHRINK = 2 / 3;
const MIN_SHRINK_BYTES = 2 ** 16;

export const anew = async (entries: ByteList, tools: Tools, work: Work): Promise<Revised> => ({
  snapshot: await layOut(entries, tools, work),
  count: entries.count,
});

async function inPlace(
  { version, manifest, snapshot }: Version,
  changes: Changes,
  work: Work,
): Promise<Revised | undefined> {
  const edited = await edit(snapshot, changes, work);
  return (
    edited && {
      snapshot: edited.snapshot,
      count: manifest.count + edited.added,
      update: { from: version, positions: edited.positions },
    }
  );
}

export async function withChanges(last: Version, changes: Changes, tools: Tools, work: Work): Promise<Revised> {
  return (await inPlace(last, changes, work)) ?? anew(await entriesAfter(last.snapshot, changes, work), tools, work);
}

/** The next version has exactly these entries, which were sealed under the same key as the last. */
export async function withEntries(
  last: Version,
  entries: ByteList,
  { changes }: Comparison,
  tools: Tools,
  work: Work,
): Promise<Revised> {
  const { manifest } = last;
  const best = await planShape(tools.kernels, await histogramOf(entries, work), work);
  const shrinks =
    bytesOfShape(best) < SHRINK * bytesOfShape(manifest) || best.bucketBytes < SHRINK * manifest.bucketBytes;
  // A small replica may have grown past its plan because of its tags, and would do so again.
  const isWorthIt = shrinks && bytesOfShape(manifest) > MIN_SHRINK_BYTES;
  return (changes && !isWorthIt && (await inPlace(last, changes, work))) || anew(entries, tools, work);
}
