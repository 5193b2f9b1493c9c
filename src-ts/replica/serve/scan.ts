// One pass over a base, which answers many lookups of two-server retrieval at once on several threads.
import { MAX_QUERIES, WORD_BITS } from '../../kernels/generated/scan.js';
import { type Job, runJobs, type ScanThreads } from '../../kernels/node/scan-threads.js';
import { concat } from '../../util/bytes.js';
import {
  answerBytes,
  depthOf,
  HALVES,
  type Mode,
  NODE_BYTES,
  type Shape,
  type Span,
  shareBytes,
} from '../format/shape.js';
import { itemAt } from '../format/tree-hash.js';
import { xorInto } from '../store/merkle.js';
import { type Base, type Difference, RANGE_UNIT, type Snapshot } from '../store/snapshot.js';

/** How lookups in one version are answered, by one kind of retrieval. */
export interface Answering<L = unknown> {
  /** Lookups share a pass only if they have the same subject. */
  readonly subject: object;
  /** The sizes for one lookup. */
  readonly requestBytes: number;
  readonly answerBytes: number;
  /** The most lookups in a pass. */
  readonly room: number;
  lookup(request: Uint8Array, answer: Uint8Array): L;
  pass(lookups: L[]): Promise<void>;
}

/** A pass takes fewer lookups where their working memory would pass this. */
export const PASS_BYTES = 2 ** 26;

/** One lookup: its shares for both halves, and where its answers go. */
interface Lookup {
  readonly snapshot: Snapshot;
  readonly mode: Mode;
  readonly shares: Uint8Array;
  readonly answers: Uint8Array;
  /** The words of its leaves' bits that count, each for 32 buckets. The others are taken to be zero. */
  readonly words: { start: number; end: number };
  /** For a shard: the rest of each half's path, up to the whole table's root. */
  readonly pathsAbove: Uint8Array[] | undefined;
}

/** The most that one call scans, so that threads end together and other work gets its turn on them. */
const RANGE_BYTES = 2 ** 26;

/** The same for kernels that copy their input, which should still be in a cache when they read it. */
const COPIED_RANGE_BYTES = 2 ** 22;

/** A range smaller than this is not worth a thread of its own. */
const MIN_RANGE_BYTES = 2 ** 20;

/**
 * Waking another thread costs about as much as reading the first of these, so the main thread does less than that itself.
 * Where no second thread would share the work, it reads up to the other, which holds it for about a millisecond.
 */
const [BRIEF_BYTES, UNSHARED_BYTES] = [2 ** 20, 2 ** 25];

/** The kernels for work that reads so many bytes for each of the lookups. */
function kernelsFor({ kernels, background, threads, inPlace }: ScanThreads, bytes: number, lookups: Lookup[]) {
  return inPlace && bytes * lookups.length <= (threads > 1 ? BRIEF_BYTES : UNSHARED_BYTES) ? kernels : background;
}

/** Where a thread XORs what it finds in a half. */
type SumOf = (half: number, thread: number) => Uint8Array;

/** `HX_SELECTION_WORDS` in src-c/replica/selection.h. */
const selectionWords = ({ buckets }: Shape): number => ((2 ** depthOf(buckets)) >> 4) + 5;

/** The memory that a pass needs for each of its lookups. */
const workingBytes = (shape: Shape, threads: number): number =>
  2 * selectionWords(shape) * Uint32Array.BYTES_PER_ELEMENT + threads * answerBytes(shape);

function checkStatus(status: number): void {
  if (status < 0) throw new Error('a kernel refused the shape of a scan');
}

/** Expands the lookups' shares for one half into the bits that select its buckets and nodes. */
async function select(threads: ScanThreads, shape: Shape, lookups: Lookup[], half: number): Promise<Uint32Array> {
  const { selectByDpf, selectByBits } = kernelsFor(threads, shape.buckets * NODE_BYTES, lookups);
  const selection = new Uint32Array(lookups.length * selectionWords(shape));
  const depth = depthOf(shape.buckets);
  for (let first = 0; first < lookups.length; ) {
    const { mode } = lookups[first];
    const alike = lookups.filter((lookup) => lookup.mode === mode);
    const shares = concat(alike.map((lookup) => itemAt(lookup.shares, half, lookup.shares.length / 2)));
    const kernel = mode === 'computational' ? selectByDpf : selectByBits;
    checkStatus(await kernel(selection, shares, shape.buckets, depth, lookups.length, first, alike.length));
    first += alike.length;
  }
  // Both servers must leave out the same buckets, whatever other lookups share their passes.
  for (const [query, { words }] of lookups.entries()) {
    for (let word = 0; word < words.start; word++) selection[word * lookups.length + query] = 0;
    for (let word = words.end; word * WORD_BITS < shape.buckets; word++) selection[word * lookups.length + query] = 0;
  }
  return selection;
}

/** For each difference that some lookup's version has from the base, a byte for each lookup: 1 if its version has it. */
function differencesOf(lookups: Lookup[]): Map<Difference, Uint8Array> {
  const users = new Map<Difference, Uint8Array>();
  for (const [i, { snapshot }] of lookups.entries()) {
    for (const difference of snapshot.differences()) {
      const applies = users.get(difference) ?? new Uint8Array(lookups.length);
      applies[i] = 1;
      users.set(difference, applies);
    }
  }
  return users;
}

/** How much of a half one call should scan. */
export function rangeBytesOf({ threads, inPlace }: ScanThreads, { buckets, bucketBytes }: Shape): number {
  const evenShare = Math.max(MIN_RANGE_BYTES, (buckets * bucketBytes) / Math.ceil(threads / 2));
  return Math.min(evenShare, inPlace ? RANGE_BYTES : COPIED_RANGE_BYTES);
}

/** The jobs of a pass. The long ones come first, so that the short ones even out the threads' ends. */
function* jobsOf(
  threads: ScanThreads,
  base: Base,
  lookups: Lookup[],
  selections: Uint32Array[],
  sumOf: SumOf,
): Generator<Job> {
  const { shape } = base.buckets;
  const queries = lookups.length;
  const sizes = [shape.bucketBytes, depthOf(shape.buckets), queries] as const;

  const from = WORD_BITS * Math.min(...lookups.map(({ words }) => words.start));
  const to = Math.min(WORD_BITS * Math.max(...lookups.map(({ words }) => words.end)), shape.buckets);
  const { scanBuckets } = kernelsFor(threads, HALVES.length * (to - from) * shape.bucketBytes, lookups);
  const step =
    RANGE_UNIT * Math.ceil(rangeBytesOf(threads, { ...shape, buckets: to - from }) / (RANGE_UNIT * shape.bucketBytes));
  for (const half of HALVES) {
    for (let first = from; first < to; ) {
      const [range] = base.buckets.views(half, first, Math.min(step, to - first));
      const count = range.length / shape.bucketBytes;
      const [start, end] = [first, first + count].map((bucket) => Math.ceil(bucket / WORD_BITS) * queries);
      const words = selections[half].subarray(start, end);
      yield (thread) => scanBuckets(sumOf(half, thread), words, range, count, ...sizes);
      first += count;
    }
  }
  for (const [half, { nodes }] of base.trees.entries()) {
    const { scanTree } = kernelsFor(threads, nodes.length, lookups);
    yield (thread) => scanTree(sumOf(half, thread), selections[half], nodes, shape.buckets, ...sizes);
  }
  const { scanDifference } = threads.background;
  for (const [difference, applies] of differencesOf(lookups)) {
    for (const [half, { indices, buckets, tree }] of difference.entries()) {
      if (indices.length === 0) continue;
      const changed = [indices, buckets, indices.length, tree.numbers, tree.differences, tree.numbers.length] as const;
      yield (thread) => scanDifference(sumOf(half, thread), selections[half], applies, ...changed, ...sizes);
    }
  }
}

/** Ends an answer with the path above its shard if an odd number of the shard's buckets are selected, as a scan of the whole tree would. */
function addPathAbove(answer: Uint8Array, path: Uint8Array, leaves: Uint32Array, query: number, queries: number): void {
  let parity = 0;
  for (let at = query; at < leaves.length; at += queries) parity ^= leaves[at];
  for (let shift = WORD_BITS / 2; shift > 0; shift >>= 1) parity ^= parity >>> shift;
  answer.set(
    path.map((byte) => byte & -(parity & 1)),
    answer.length - path.length,
  );
}

/** Answers up to `MAX_QUERIES` lookups, whose versions share a base. */
function scan(threads: ScanThreads, base: Base, unordered: readonly Lookup[]): Promise<void> {
  const { shape } = base.buckets;
  const halfBytes = answerBytes(shape) / 2;
  // A kernel expands the shares of one mode into neighbouring queries.
  const lookups = [...unordered].sort((a, b) => Number(a.mode > b.mode) - Number(a.mode < b.mode));

  return base.lock.run(async () => {
    const selections = await Promise.all(HALVES.map((half) => select(threads, shape, lookups, half)));
    const sums = HALVES.map(() => new Map<number, Uint8Array>());
    const sumOf: SumOf = (half, thread) => {
      const sum = sums[half].get(thread) ?? new Uint8Array(lookups.length * halfBytes);
      sums[half].set(thread, sum);
      return sum;
    };
    await runJobs(threads.threads, jobsOf(threads, base, lookups, selections, sumOf));
    for (const half of HALVES) {
      const [total, ...others] = sums[half].values();
      for (const sum of others) xorInto(total, sum);
      const leaves = selections[half].subarray(0, Math.ceil(shape.buckets / WORD_BITS) * lookups.length);
      for (const [i, { answers, pathsAbove }] of lookups.entries()) {
        const answer = itemAt(answers, half, answers.length / 2);
        answer.set(itemAt(total, i, halfBytes));
        if (pathsAbove) addPathAbove(answer, pathsAbove[half], leaves, i, lookups.length);
      }
    }
  });
}

/**
 * @param span The buckets of each half that the wanted ones are known to be among.
 * @param pathsAbove If the snapshot is one shard, the rest of each half's path.
 */
export function answeringShares(
  threads: ScanThreads,
  snapshot: Snapshot,
  mode: Mode,
  span?: Span,
  pathsAbove?: Uint8Array[],
): Answering<Lookup> {
  const { shape, base } = snapshot;
  const { first = 0, count = shape.buckets } = span ?? {};
  const words = { start: Math.floor(first / WORD_BITS), end: Math.ceil((first + count) / WORD_BITS) };
  return {
    subject: base,
    requestBytes: shareBytes(shape, mode),
    answerBytes: answerBytes(shape) + 2 * (pathsAbove?.[0].length ?? 0),
    room: Math.max(1, Math.min(MAX_QUERIES, Math.floor(PASS_BYTES / workingBytes(shape, threads.threads)))),
    lookup: (shares, answers) => ({ snapshot, mode, shares, answers, words, pathsAbove }),
    pass: (lookups) => scan(threads, base, lookups),
  };
}
