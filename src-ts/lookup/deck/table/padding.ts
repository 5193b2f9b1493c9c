// What it costs that every row is as wide as the longest record.
import { type ByteList, lengthOf } from './byte-list.js';
import type { Pacer } from './pacer.js';

/** Where a record was in the input. */
export interface Origin {
  /** Among the records given, counting from 0. */
  position: number;
  /** Where it starts in its file, counting from 1. */
  line?: number;
}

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
  records: ByteList,
  overhead: number,
  originOf: (index: number) => Origin,
  pacer: Pacer,
): Promise<Padding & { longest: Origin }> {
  const counts = new Map<number, number>();
  let [totalBytes, longestBytes, longestIndex, index] = [0, 0, 0, 0];
  for (const batch of records.batches) {
    for (let i = 0; i < batch.ends.length; i++, index++) {
      const length = lengthOf(batch, i);
      counts.set(length, (counts.get(length) ?? 0) + 1);
      if (length > longestBytes) [longestBytes, longestIndex] = [length, index];
    }
    totalBytes += batch.bytes.length;
    await pacer.rest();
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
  const longest = originOf(longestIndex);
  return {
    share: longestBytes && 1 - totalBytes / (records.count * longestBytes),
    typicalBytes: ranked(Math.floor((records.count - 1) / 2)),
    longestBytes,
    ...(excess >= NOTABLE_BYTES && excess > overhead + othersBytes && { outlier: { ...longest, othersBytes } }),
    longest,
  };
}
