// Measures what it costs that every row is as wide as the longest record.
import { lengthOf } from '../../records/byte-list.js';
import type { Origin, Records } from '../../records/collector.js';
import type { Work } from '../../util/work.js';

export interface Padding {
  /** The part of the room for records that padding takes, from 0 to 1. */
  share: number;
  /** The median record. */
  typicalBytes: number;
  longestBytes: number;
  /** The longest record, if it more than doubles the width that 99% of the others need, which is `othersBytes`. */
  outlier?: Origin & { othersBytes: number };
}

/** A record that adds less to each row is not worth a user's attention. */
const NOTABLE_BYTES = 64;

export async function measurePadding(
  input: Records,
  overhead: number,
  work: Work,
): Promise<Padding & { longestIndex: number }> {
  const { records } = input;
  const counts = new Map<number, number>();
  let [longestBytes, longestIndex, index] = [0, 0, 0];
  for (const batch of records.batches) {
    for (let i = 0; i < batch.ends.length; i++, index++) {
      const length = lengthOf(batch, i);
      counts.set(length, (counts.get(length) ?? 0) + 1);
      if (length > longestBytes) [longestBytes, longestIndex] = [length, index];
    }
    await work.pause();
  }

  const lengths = Uint32Array.from(counts.keys()).sort();
  /** The length of the record that has `rank` records before it, in order of length. */
  const ranked = (rank: number): number => {
    let seen = 0;
    for (const length of lengths) {
      seen += counts.get(length) ?? 0;
      if (seen > rank) return length;
    }
    return longestBytes;
  };
  const othersBytes = ranked(Math.ceil(0.99 * (records.count - 1)) - 1);
  const excess = longestBytes - othersBytes;
  return {
    share: longestBytes && 1 - records.totalBytes / (records.count * longestBytes),
    typicalBytes: ranked(Math.floor((records.count - 1) / 2)),
    longestBytes,
    ...(excess >= NOTABLE_BYTES &&
      excess > overhead + othersBytes && { outlier: { ...input.originOf(longestIndex), othersBytes } }),
    longestIndex,
  };
}
