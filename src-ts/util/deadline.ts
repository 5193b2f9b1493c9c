export const DEFAULT_TIMEOUT_MS = 30_000;

/** Past this, `setTimeout` fires at once. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** A timer that fires later than this shows that our own thread was stopped or busy. */
const LATE_MS = 100;

/**
 * Calls a function once a time has passed with no `restart`. Restarting and pausing only note the time, so they are
 * cheap enough to do for every message.
 */
export class Deadline {
  readonly #ms: number;
  readonly #expire: () => void;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerDue = Infinity;
  #due = Infinity;
  #extended = false;
  #cancelled = false;

  /** It starts to run at once. */
  constructor(ms: number, expire: () => void) {
    this.#ms = ms;
    this.#expire = expire;
    this.restart();
  }

  restart = (ms = this.#ms): void => {
    if (this.#cancelled) return;
    this.#due = performance.now() + ms;
    this.#extended = false;
    if (this.#due < this.#timerDue) this.#setTimer(ms);
  };

  /** Stops the clock until the next `restart`. Only `cancel` frees the timer. */
  pause(): void {
    this.#due = Infinity;
  }

  /** Stops it for good. */
  cancel = (): void => {
    clearTimeout(this.#timer);
    this.#cancelled = true;
  };

  #setTimer(ms: number): void {
    clearTimeout(this.#timer);
    this.#timerDue = performance.now() + ms;
    this.#timer = setTimeout(this.#check, ms);
  }

  #check = (): void => {
    this.#timerDue = Infinity;
    const left = this.#due - performance.now();
    if (left === Infinity) return;
    if (left > 0) this.#setTimer(left);
    else if (left > -LATE_MS || this.#extended) this.#expire();
    else {
      // What arrived while this thread was stopped has not been read yet, and that is not the peer's silence.
      this.#extended = true;
      this.#setTimer(LATE_MS);
    }
  };
}
