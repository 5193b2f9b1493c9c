// Adds to a table of ranges the pages that lead from a point to its range's key. docs/spec/ranges.md has the design.
import { POINT_BITS, rangeOfKey } from '../../lookup/points.js';
import { BATCH, type ByteList } from '../../records/byte-list.js';
import type { Records } from '../../records/collector.js';
import { badFile } from '../../records/text.js';
import { OtError } from '../../util/errors.js';
import type { Work } from '../../util/work.js';
import { MAX_INDEX_BYTES, MAX_PAGE_BYTES, type Manifest } from '../format/manifest.js';
import { countBelow, keyOfPage, MAX_NUMBER_BYTES, putNumber } from '../format/ranges.js';

/** A page shows its reader the bounds of all its ranges, so it is as small as the index allows. */
const MIN_PAGE_BYTES = 128;
/** This many are sorted in one go, in a few milliseconds. */
const SORTED_AT_ONCE = 2 ** 14;

/** What a replica is built from. In a table of ranges, its `pages` come after the records that were read. */
export interface PagedRecords extends Records {
  ranges?: Manifest['ranges'];
  pages?: number;
}

/** How many records were read. */
export const countOf = ({ records, pages = 0 }: PagedRecords): number => records.count - pages;

/** The ranges in ascending order, and each one's distance from the one before it and its length, as a page has them. */
interface Listing {
  firsts: bigint[];
  lasts: bigint[];
  bytes: Uint8Array;
  /** Where in `bytes` each range's length starts, and where it ends. */
  lengthStarts: Uint32Array;
  ends: Uint32Array;
}

/** The ranges from `from` up to `to` are those that meet the block. */
interface Block {
  start: bigint;
  from: number;
  to: number;
}

/** A merge sort, since one call of the engine's would keep a live server waiting for seconds. */
async function sortBy(firsts: bigint[], positions: Uint32Array, work: Work): Promise<void> {
  await work.pause();
  if (positions.length <= SORTED_AT_ONCE) return void positions.sort((a, b) => Number(firsts[a] - firsts[b]));
  const [low, high] = [positions.slice(0, positions.length >> 1), positions.slice(positions.length >> 1)];
  for (const half of [low, high]) await sortBy(firsts, half, work);
  for (let i = 0, j = 0; i + j < positions.length; ) {
    const takesLow = j === high.length || (i < low.length && firsts[low[i]] <= firsts[high[j]]);
    positions[i + j] = takesLow ? low[i++] : high[j++];
    if ((i + j) % BATCH === 0) await work.pause();
  }
}

/** @throws {@link OtError} `BAD_TABLE` if two ranges overlap. */
async function listingOf(read: Records, work: Work): Promise<Listing> {
  const keys = read.keys as ByteList;
  const [{ count }, decoder] = [keys, new TextDecoder()];
  const [readFirsts, readLasts]: bigint[][] = [[], []];
  for (let i = 0; i < count; i++) {
    [readFirsts[i], readLasts[i]] = rangeOfKey(decoder.decode(keys.at(i)));
    if (i % BATCH === 0) await work.step('match', i, count);
  }
  const order = new Uint32Array(count).map((_, i) => i);
  await sortBy(readFirsts, order, work);

  const [firsts, lasts]: bigint[][] = [[], []];
  const [lengthStarts, ends] = [new Uint32Array(count), new Uint32Array(count)];
  let bytes = new Uint8Array();
  for (let i = 0, at = 0, next = 0n; i < count; i++) {
    [firsts[i], lasts[i]] = [readFirsts[order[i]], readLasts[order[i]]];
    if (firsts[i] < next) {
      const [one, other] = order.slice(i - 1, i + 1).sort();
      throw badFile(
        `the ranges at ${read.describe(one)} and ${read.describe(other)} overlap; a point may lie in only one`,
      );
    }
    if (at + 2 * MAX_NUMBER_BYTES > bytes.length) bytes = Buffer.concat([bytes], 2 * (at + MAX_NUMBER_BYTES));
    lengthStarts[i] = putNumber(bytes, at, firsts[i] - next);
    next = lasts[i] + 1n;
    at = ends[i] = putNumber(bytes, lengthStarts[i], next - firsts[i]);
    if (i % BATCH === 0) await work.pause();
  }
  return { firsts, lasts, bytes, lengthStarts, ends };
}

/** A page's first range has its distance from zero. */
function partsOfPage({ firsts, bytes, lengthStarts, ends }: Listing, { from, to }: Block): Uint8Array[] {
  if (from === to) return [];
  const head = new Uint8Array(MAX_NUMBER_BYTES);
  return [head.subarray(0, putNumber(head, 0, firsts[from])), bytes.subarray(lengthStarts[from], ends[to - 1])];
}

/**
 * Halves the line of points until each block's page fits, so that a changed range alters only the pages around it.
 * Resolves with undefined if the index would be too long.
 */
async function cut(listing: Listing, pageBytes: number, work: Work) {
  const [index, blocks] = [new Uint8Array(MAX_INDEX_BYTES), [] as Block[]];
  const waiting = [{ start: 0n, bits: POINT_BITS }];
  let at = 0;
  for (let next = waiting.pop(); next; next = waiting.pop(), at++, await work.pause()) {
    if (at === 8 * index.length) return undefined;
    const { start, bits } = next;
    const size = 1n << BigInt(bits);
    const block = { start, from: countBelow(listing.lasts, start), to: countBelow(listing.firsts, start + size) };
    if (partsOfPage(listing, block).reduce((sum, { length }) => sum + length, 0) <= pageBytes) {
      blocks.push(block);
    } else {
      index[at >> 3] |= 1 << (at & 7);
      waiting.push({ start: start + size / 2n, bits: bits - 1 }, { start, bits: bits - 1 });
    }
  }
  return { index: index.slice(0, Math.ceil(at / 8)), blocks };
}

/** Adds the pages to the lists that were read. Any other table stays as it is. */
export async function withPages(read: Records, work: Work): Promise<PagedRecords> {
  const { keys, records, points } = read;
  if (!keys || !points) return read;
  const listing = await listingOf(read, work);
  for (let pageBytes = MIN_PAGE_BYTES; pageBytes <= MAX_PAGE_BYTES; pageBytes *= 2) {
    const { index, blocks } = (await cut(listing, pageBytes, work)) ?? {};
    if (!index || !blocks) continue;
    const { count } = records;
    for (const list of [keys, records]) list.reopen();
    for (const block of blocks) {
      keys.push(keyOfPage(block.start));
      records.push(Buffer.concat(partsOfPage(listing, block)));
      await work.pause();
    }
    return {
      ...read,
      keys: keys.finish(),
      records: records.finish(),
      originOf: (i) => read.originOf(i),
      describe: (i) => (i < count ? read.describe(i) : 'a page that lists ranges'),
      ranges: { points, pageBytes, index },
      pages: blocks.length,
    };
  }
  throw new OtError('LIMIT', 'these ranges are too many, in too many clusters, for one table');
}
