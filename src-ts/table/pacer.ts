// Long work on a table shares its thread with a live sender.
import { setImmediate } from 'node:timers/promises';

/** How long work may run before others get a turn. */
const SLICE_MS = 8;

/** A build goes through some of these phases, in this order. Only `peel` ever starts again. */
export interface TableProgress {
  phase: 'read' | 'match' | 'peel' | 'fill' | 'verify' | 'write';
  /** How far the phase has come, of `total`. Files are read and written in bytes. */
  done: number;
  /** Zero where it is not known, as for a pipe or a generator. */
  total: number;
}

export interface WorkOptions {
  /** Stops the work, which then throws the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: TableProgress) => void;
}

export class Pacer {
  readonly #options: WorkOptions;
  #due = performance.now() + SLICE_MS;

  constructor(options: WorkOptions) {
    if (typeof options !== 'object' || options === null) throw new TypeError('options must be an object');
    const { signal, onProgress } = options;
    if (signal !== undefined && !(signal instanceof AbortSignal)) throw new TypeError('signal must be an AbortSignal');
    if (onProgress !== undefined && typeof onProgress !== 'function') {
      throw new TypeError('onProgress must be a function');
    }
    signal?.throwIfAborted();
    this.#options = { signal, onProgress };
  }

  /** Call between steps of work. It yields to the event loop at the end of a time slice. */
  async rest(): Promise<void> {
    if (performance.now() >= this.#due) {
      await setImmediate();
      this.#due = performance.now() + SLICE_MS;
    }
    this.#options.signal?.throwIfAborted();
  }

  /** As `rest`, and reports progress at the end of a time slice or of the phase. */
  step(phase: TableProgress['phase'], done: number, total: number): Promise<void> {
    if (done === total || performance.now() >= this.#due) this.#options.onProgress?.({ phase, done, total });
    return this.rest();
  }
}
