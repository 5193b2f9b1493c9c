import { WINDOW } from './pipeline.js';

/**
 * The memory of a long call's messages, which costs more to get fresh than to fill. A channel may keep a message until it is
 * delivered, so one is reused only when the peer has shown that it arrived.
 */
export class Outgoing {
  /** Oldest first: at most a call's first window, and the last of the call before. */
  #inFlight: Uint8Array[] = [];
  #delivered: Uint8Array[] = [];

  /** An array with any contents, which counts as in flight from now on. */
  take(length: number): Uint8Array {
    const spare = this.#delivered.findIndex((message) => message.length === length);
    // An array that does not fit makes way for the new one, so that odd lengths cannot pile up.
    const [found] = this.#delivered.splice(Math.max(0, spare), 1);
    const message = found?.length === length ? found : new Uint8Array(length);
    if (this.#inFlight.push(message) > 2 * WINDOW) this.#inFlight.shift();
    return message;
  }

  /** The peer has this message, and so all that were taken before it. */
  acknowledge(message: Uint8Array): void {
    this.#delivered.push(...this.#inFlight.splice(0, this.#inFlight.indexOf(message) + 1));
  }

  close(): void {
    this.#inFlight = [];
    this.#delivered = [];
  }
}
