// Fills the rows of a keyed table. src-c/keyed/peel.h explains the method.
import {
  PEEL_CELL_WORDS,
  PEEL_PEELED,
  PEEL_PROGRESS_WORDS,
  PEEL_QUEUED,
  type TableKernels,
} from '../../kernels/generated/table.js';
import type { KernelArray } from '../../kernels/kernels.js';
import { BATCH, type ByteList } from '../../records/byte-list.js';
import { fillRandom } from '../../util/random.js';
import type { Work } from '../../util/work.js';
import type { TableLayout } from '../format/layout.js';
import { checkStatus, hashKeys } from './key-hashes.js';

/** Each salt has a good chance to peel, whatever the number of keys. */
const MAX_SALTS = 64;
/** The most that is done between two pauses. */
const STEP_ROWS = 2 ** 14;
const STEP_BYTES = 2 ** 20;

interface Entries {
  /** No two are equal, since equal keys would never peel. */
  keys: ByteList;
  records: ByteList;
}

export class KeyedRows {
  readonly #kernels: TableKernels;
  readonly #entries: Entries;
  readonly #layout: TableLayout;
  readonly #work: Work;

  constructor(kernels: TableKernels, entries: Entries, layout: TableLayout, work: Work) {
    this.#kernels = kernels;
    this.#entries = entries;
    this.#layout = layout;
    this.#work = work;
  }

  /** Draws the layout's salt, and writes every row. */
  async fill(table: Uint8Array): Promise<void> {
    const { rows, count, salt } = this.#layout;
    for (let attempt = 0; attempt < MAX_SALTS; attempt++) {
      fillRandom(salt);
      const cells = new Uint32Array(PEEL_CELL_WORDS * rows);
      const queue = new Uint32Array(rows);
      const homes = new Uint32Array(count);
      const progress = await this.#pinning([cells, queue, homes], () => this.#peel(cells, queue, homes));
      if (progress[PEEL_PEELED] < count) continue;

      // Peeling gives each key one row to set, its home. The other rows stay random, so that all look alike.
      for (let at = 0; at < table.length; at += STEP_BYTES) {
        fillRandom(table.subarray(at, at + STEP_BYTES));
        await this.#work.pause();
      }
      return this.#pinning([table, cells, queue], async () => {
        await this.#place(table, homes);
        await this.#solve(table, cells, queue, progress[PEEL_QUEUED]);
        await this.#verify(table);
      });
    }
    throw new Error(`the keys did not peel under ${MAX_SALTS} salts: the random source is broken`);
  }

  /** Keeps the arrays in the kernels' memory during `run`, so that WebAssembly does not copy them for each call. */
  async #pinning<T>(arrays: KernelArray[], run: () => Promise<T>): Promise<T> {
    const releases: (() => void)[] = [];
    try {
      for (const array of arrays) releases.push(this.#kernels.pin(array));
      return await run();
    } finally {
      for (const release of releases) release();
    }
  }

  #hashKeys() {
    return hashKeys(this.#kernels, this.#entries.keys, this.#layout.salt, this.#layout.rows / 3);
  }

  async #peel(cells: Uint32Array, queue: Uint32Array, homes: Uint32Array): Promise<Uint32Array> {
    const { rows, count: keys } = this.#layout;
    for (const { first, count, indices } of this.#hashKeys()) {
      checkStatus(this.#kernels.peelLinkVartime(cells, rows, indices, first, count));
      await this.#work.step('peel', first + count, 2 * keys);
    }
    const progress = new Uint32Array(PEEL_PROGRESS_WORDS);
    for (let more = 1; more; ) {
      more = checkStatus(this.#kernels.peelVartime(progress, cells, queue, rows, homes, keys, STEP_ROWS));
      await this.#work.step('peel', keys + progress[PEEL_PEELED], 2 * keys);
    }
    return progress;
  }

  async #place(table: Uint8Array, allHomes: Uint32Array): Promise<void> {
    const { rows, rowBytes, count: keys } = this.#layout;
    for (const { first, count, maskKeys } of this.#hashKeys()) {
      const { bytes, ends } = this.#entries.records.batches[first / BATCH];
      const homes = allHomes.subarray(first, first + count);
      checkStatus(this.#kernels.keyedPlace(table, rows, rowBytes, homes, maskKeys, bytes, bytes.length, ends, count));
      await this.#work.step('fill', first + count, keys);
    }
  }

  async #solve(table: Uint8Array, cells: Uint32Array, queue: Uint32Array, queued: number): Promise<void> {
    const { rows, rowBytes } = this.#layout;
    const step = Math.min(STEP_ROWS, Math.ceil(STEP_BYTES / rowBytes));
    for (let end = queued; end > 0; end -= step) {
      checkStatus(this.#kernels.peelSolveVartime(table, rowBytes, cells, queue, rows, Math.max(0, end - step), end));
      await this.#work.pause();
    }
  }

  async #verify(table: Uint8Array): Promise<void> {
    const { rows, rowBytes, count: keys } = this.#layout;
    const row = new Uint8Array(rowBytes);
    for (const { first, count, indices, maskKeys } of this.#hashKeys()) {
      const { bytes, ends } = this.#entries.records.batches[first / BATCH];
      checkStatus(
        this.#kernels.keyedVerify(row, table, rows, rowBytes, indices, maskKeys, bytes, bytes.length, ends, count),
      );
      await this.#work.step('verify', first + count, keys);
    }
  }
}
