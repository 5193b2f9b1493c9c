// One pass over a prepared version, which answers many lookups at once on several threads.
import {
  LATTICE_KEY_WORDS,
  LATTICE_MAX_LOOKUPS,
  LATTICE_PACKING_WORDS,
  LATTICE_SPARE_SUMS,
} from '../../../kernels/generated/scan.js';
import { allocateFor, type Job, runJobs, type ScanThreads } from '../../../kernels/node/scan-threads.js';
import type { RowLayout } from '../../format/rows.js';
import { itemAt } from '../../format/tree-hash.js';
import { PASS_BYTES, rangeBytesOf } from '../scan.js';
import type { PreparedHalf } from './prepare.js';

export interface Lookup {
  readonly request: Uint8Array;
  /** Where its two bodies go. */
  readonly answer: Uint8Array;
}

/** The most that the main thread copies at once, of rows that cannot be scanned where they lie. */
const COPIED_BYTES = 2 ** 21;

const wordsAt = (words: Uint32Array, i: number, each: number): Uint32Array => words.subarray(i * each, (i + 1) * each);

/** The memory that a pass needs for each of its lookups. */
export function workingBytes({ rows, rowBytes, blocks, requestBytes, bodyBytes }: RowLayout, threads: number): number {
  const halfWords = rows + threads * (rowBytes + LATTICE_SPARE_SUMS) + blocks * LATTICE_PACKING_WORDS;
  return requestBytes + bodyBytes + (LATTICE_KEY_WORDS + 2 * halfWords) * Uint32Array.BYTES_PER_ELEMENT;
}

/** The most lookups in a pass. A larger table, or a machine with more threads, can spare more memory for them. */
export function lookupsPerPass(layout: RowLayout, threads: number): number {
  const spared = Math.max(PASS_BYTES * Math.ceil(threads / 4), (layout.rows * layout.rowBytes) / 16);
  return Math.max(1, Math.min(LATTICE_MAX_LOOKUPS, Math.floor(spared / workingBytes(layout, threads))));
}

/** The last pass's memory, unless the garbage collector has taken it. Fresh pages would cost more than filling them. */
const lastMemory = new WeakMap<ScanThreads, WeakRef<Uint8Array>>();

/** Hands out a pass's arrays, which hold whatever an earlier pass left. None of that is secret. */
class PassMemory {
  readonly #threads: ScanThreads;
  readonly #bytes: Uint8Array;
  #used = 0;

  constructor(threads: ScanThreads, length: number) {
    const last = lastMemory.get(threads)?.deref();
    lastMemory.delete(threads);
    this.#threads = threads;
    this.#bytes = last && last.length >= length ? last : allocateFor(threads, length);
  }

  /** Words need alignment, so they are all taken before any bytes. */
  words(count: number): Uint32Array {
    const { buffer, byteOffset } = this.bytes(count * Uint32Array.BYTES_PER_ELEMENT);
    return new Uint32Array(buffer, byteOffset, count);
  }

  bytes(length: number): Uint8Array {
    this.#used += length;
    return this.#bytes.subarray(this.#used - length, this.#used);
  }

  release(): void {
    lastMemory.set(this.#threads, new WeakRef(this.#bytes));
  }
}

/** One half's share of a pass. */
class HalfPass {
  readonly #threads: ScanThreads;
  readonly #half: PreparedHalf;
  readonly #layout: RowLayout;
  readonly #lookups: number;
  readonly #selectors: Uint32Array;
  /** Each thread adds up the rows that it scans in a part of its own. */
  readonly #sums: Uint32Array;
  readonly #packings: Uint32Array;
  readonly bodies: Uint8Array;

  constructor(threads: ScanThreads, half: PreparedHalf, lookups: number, memory: PassMemory) {
    const { layout } = half.matrix;
    this.#threads = threads;
    this.#half = half;
    this.#layout = layout;
    this.#lookups = lookups;
    this.#selectors = memory.words(layout.rows * lookups);
    this.#sums = memory.words(threads.threads * lookups * (layout.rowBytes + LATTICE_SPARE_SUMS)).fill(0);
    this.#packings = memory.words(layout.blocks * lookups * LATTICE_PACKING_WORDS);
    this.bodies = new Uint8Array((lookups * layout.bodyBytes) / 2);
  }

  read(requests: Uint8Array): Job {
    const [{ rows, selectorBits }, { half }] = [this.#layout, this.#half.matrix];
    const { latticeReadSelectors } = this.#threads.background;
    return () => latticeReadSelectors(this.#selectors, requests, rows, selectorBits, this.#lookups, half);
  }

  /** The base must not change until these have ended. */
  *scans(): Generator<Job> {
    const [{ matrix, paths }, lookups] = [this.#half, this.#lookups];
    const width = matrix.bucketColumns;
    const { runs, apart } = matrix.split(Math.ceil(rangeBytesOf(this.#threads, matrix.snapshot.shape) / width));
    if (paths.length > 0) yield this.#scan(this.#selectors, paths, width);

    // The runs get a copy of the selectors that leaves out the rows that are scanned apart.
    const inRuns = apart.length > 0 ? this.#selectors.slice() : this.#selectors;
    for (const row of apart) wordsAt(inRuns, row, lookups).fill(0);
    for (const { first, bytes } of runs) {
      yield this.#scan(inRuns.subarray(first * lookups, (first + bytes.length / width) * lookups), bytes, 0);
    }
    while (apart.length > 0) {
      const rows = apart.splice(0, Math.ceil(COPIED_BYTES / width));
      const [selectors, out] = [new Uint32Array(rows.length * lookups), new Uint8Array(rows.length * width)];
      for (const [i, row] of rows.entries()) selectors.set(wordsAt(this.#selectors, row, lookups), i * lookups);
      matrix.copy(rows, { from: 0, width, out, stride: width });
      yield this.#scan(selectors, out, 0);
    }
  }

  *packs(keys: Uint32Array): Generator<Job> {
    const [{ matrix, blocks }, lookups] = [this.#half, this.#lookups];
    for (const [i, block] of blocks.entries()) {
      const out = wordsAt(this.#packings, i, lookups * LATTICE_PACKING_WORDS);
      yield () => this.#threads.background.latticePack(out, block, keys, matrix.widthOf(i), lookups);
    }
  }

  finish(): Job {
    const { background, threads } = this.#threads;
    const sizes = [this.#layout.rowBytes, threads, this.#lookups] as const;
    return () => background.latticeFinish(this.bodies, this.#sums, this.#packings, ...sizes);
  }

  #scan(selectors: Uint32Array, table: Uint8Array, firstColumn: number): Job {
    const { background, threads } = this.#threads;
    const rows = selectors.length / this.#lookups;
    const sizes = [rows, table.length / rows, firstColumn, this.#layout.rowBytes, this.#lookups] as const;
    return (thread) =>
      background.latticeScan(wordsAt(this.#sums, thread, this.#sums.length / threads), selectors, table, ...sizes);
  }
}

/** Answers up to `LATTICE_MAX_LOOKUPS` lookups. */
export async function answerLookups(threads: ScanThreads, halves: PreparedHalf[], lookups: Lookup[]): Promise<void> {
  const { layout, snapshot } = halves[0].matrix;
  const memory = new PassMemory(threads, lookups.length * workingBytes(layout, threads.threads));
  const passes = halves.map((half) => new HalfPass(threads, half, lookups.length, memory));
  const keys = memory.words(lookups.length * LATTICE_KEY_WORDS);
  const requests = memory.bytes(lookups.length * layout.requestBytes);
  for (const [i, { request }] of lookups.entries()) requests.set(request, i * layout.requestBytes);
  const readKeys: Job = () =>
    threads.background.latticeReadKeys(keys, requests, layout.rows, layout.selectorBits, lookups.length);
  // The long jobs come first, so that the short ones even out the threads' ends.
  function* products(): Generator<Job> {
    for (const pass of passes) yield* pass.scans();
    for (const pass of passes) yield* pass.packs(keys);
  }

  await runJobs(threads.threads, [...passes.map((pass) => pass.read(requests)), readKeys].values());
  await snapshot.base.lock.run(() => runJobs(threads.threads, products()));
  await runJobs(threads.threads, passes.map((pass) => pass.finish()).values());
  memory.release();
  const halfBytes = layout.bodyBytes / 2;
  for (const [half, { bodies }] of passes.entries()) {
    for (const [i, { answer }] of lookups.entries()) answer.set(itemAt(bodies, i, halfBytes), half * halfBytes);
  }
}
