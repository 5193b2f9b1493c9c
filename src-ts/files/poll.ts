// Looks at something that others change, such as a published folder or a source file, again and again.
import { Deadline } from '../util/deadline.js';
import { OtError } from '../util/errors.js';

export interface Pace {
  /** The wait between the end of one run and the start of the next. */
  everyMs: number;
  /** After failures in a row the wait doubles, up to this. By default it stays at `everyMs`. */
  longestMs?: (failure: unknown) => number;
}

/** Runs a job one run at a time, from the first `poll` until `close`. The job reports its own failures. */
export class Poller {
  readonly #job: (signal: AbortSignal) => Promise<void>;
  readonly #pace: Pace;
  readonly #closing = new AbortController();
  /** Settles when every run that was asked for has ended. */
  #idle: Promise<unknown> = Promise.resolve();
  #notYetBegun: Promise<unknown> | undefined;
  #failures = 0;
  #timer: Deadline | undefined;

  /** The job's signal aborts on `close`. */
  constructor(job: (signal: AbortSignal) => Promise<void>, pace: Pace) {
    this.#job = job;
    this.#pace = pace;
  }

  /**
   * Runs the job now, or after the run under way, and resolves with what it threw, if anything. Callers share a run
   * that has not begun, so each sees what had changed before its call.
   */
  poll = (): Promise<unknown> => {
    this.#notYetBegun ??= this.#idle.then(() => this.#run());
    this.#idle = this.#notYetBegun;
    return this.#notYetBegun;
  };

  /** Aborts the run under way, and waits for its end. */
  async close(): Promise<void> {
    this.#closing.abort(new OtError('CLOSED', 'polling has stopped'));
    this.#timer?.cancel();
    await this.#idle;
  }

  async #run(): Promise<unknown> {
    this.#notYetBegun = undefined;
    this.#timer?.cancel();
    const { signal } = this.#closing;
    if (signal.aborted) return signal.reason;
    const failure = await this.#job(signal).catch((error: unknown) => error);
    this.#failures = failure ? this.#failures + 1 : 0;

    // The first retry comes at the usual time, since a change often arrives in parts.
    const { everyMs, longestMs } = this.#pace;
    const backOffMs = failure ? Math.min(everyMs * 2 ** (this.#failures - 1), longestMs?.(failure) ?? 0) : 0;
    if (!signal.aborted) this.#timer = new Deadline(Math.max(everyMs, backOffMs), this.poll);
    return failure;
  }
}
