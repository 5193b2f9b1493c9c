// Reports the progress of a long build, stops it on request, and lets a live server share its thread.
import { checkSignal } from './arguments.js';
import { pacer } from './pace.js';

/** A build goes through some of these phases, in this order. Only `peel` and `place` ever start again. */
export interface TableProgress {
  phase: 'read' | 'match' | 'seal' | 'compare' | 'peel' | 'place' | 'fill' | 'verify' | 'write';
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

export class Work {
  readonly signal: WorkOptions['signal'];
  readonly #onProgress: WorkOptions['onProgress'];
  readonly #yieldIfDue = pacer();

  constructor(options: WorkOptions) {
    if (typeof options !== 'object' || options === null) throw new TypeError('options must be an object');
    const { signal, onProgress } = options;
    checkSignal(signal);
    if (onProgress !== undefined && typeof onProgress !== 'function') {
      throw new TypeError('onProgress must be a function');
    }
    signal?.throwIfAborted();
    this.signal = signal;
    this.#onProgress = onProgress;
  }

  /** Yields to the event loop if a time slice is used up, and throws if the work was stopped. */
  async pause(): Promise<void> {
    await this.#yieldIfDue();
    this.signal?.throwIfAborted();
  }

  /** Pauses in the same way, and reports progress at the end of a time slice or of the phase. */
  async step(phase: TableProgress['phase'], done: number, total: number): Promise<void> {
    const yielded = this.#yieldIfDue();
    if (yielded || done === total) this.#onProgress?.({ phase, done, total });
    await yielded;
    this.signal?.throwIfAborted();
  }

  /** Passes chunks on, with a step after each. */
  async *through(
    phase: TableProgress['phase'],
    chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    total: number,
  ): AsyncGenerator<Uint8Array> {
    let done = 0;
    for await (const chunk of chunks) {
      yield chunk;
      done += chunk.length;
      await this.step(phase, done, total);
    }
  }
}
