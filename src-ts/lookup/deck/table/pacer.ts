// Long work on a table shares its thread with a live sender.
import { pacer } from '../../../util/pace.js';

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
  readonly #pause = pacer();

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
  rest(): Promise<void> {
    return this.#resume(this.#pause());
  }

  /** As `rest`, and reports progress at the end of a time slice or of the phase. */
  step(phase: TableProgress['phase'], done: number, total: number): Promise<void> {
    const paused = this.#pause();
    if (paused || done === total) this.#options.onProgress?.({ phase, done, total });
    return this.#resume(paused);
  }

  async #resume(paused: Promise<void> | undefined): Promise<void> {
    await paused;
    this.#options.signal?.throwIfAborted();
  }
}
