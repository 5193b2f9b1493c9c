import type { Peer } from '../../channel/peer.js';
import { checkBytes } from '../../util/arguments.js';
import { concat } from '../../util/bytes.js';
import { Closable } from '../../util/disposable.js';
import { OtError } from '../../util/errors.js';
import type { Handshake } from '../settings.js';

/** One party to a batch of base OTs, for an application that carries the messages itself. Single use; does no I/O. */
export interface BaseParty<Result> extends Disposable, AsyncDisposable {
  /**
   * Takes what the peer sent, if anything, and returns what to send it, which may be empty. Either party may start.
   * @throws {@link OtError} for a message that is wrong in any way. That wipes the party, and later calls are `CLOSED`.
   */
  step(message?: Uint8Array): Uint8Array;
  /** Whether `finish` is ready. What the last `step` returned must still reach the peer. */
  readonly done: boolean;
  /**
   * Hands over the result, once.
   * @throws {@link OtError} `CLOSED` if the peer has not sent everything, which ends the run.
   */
  finish(): Result;
  /** Abandons the run and wipes its secrets. Safe to call twice. */
  close(): void;
}

/** One step of a script: the length of a part that the peer sends, and the parts to send in reply. */
export interface Stage {
  bytes: number;
  react(part: Uint8Array): Uint8Array[];
}

/**
 * One role of a protocol, as data. Its first message is its header and then `opening`. The peer's first message is a
 * header and then the part for the first stage.
 */
export interface Script<Result> {
  opening: Uint8Array;
  stages: Stage[];
  /** Called after the last stage. What it returns must outlive `wipe`. */
  result(): Result;
  wipe(): void;
}

/** Runs a script, either step by step or over a channel. */
export class Party<Result> extends Closable implements BaseParty<Result> {
  readonly #handshake: Handshake;
  #script: Script<Result> | undefined;
  #opened = false;
  /** How many stages have run. */
  #progress = 0;

  constructor(handshake: Handshake, script: Script<Result>) {
    super();
    this.#handshake = handshake;
    this.#script = script;
  }

  get done(): boolean {
    return this.#progress === this.#script?.stages.length;
  }

  step(message: Uint8Array = new Uint8Array()): Uint8Array {
    checkBytes('message', message);
    const { opening } = this.#live();
    try {
      const parts = this.#opened ? [] : [this.#handshake.header, opening];
      this.#opened = true;
      if (message.length === 0) return concat(parts);
      return concat([...parts, ...this.#advance(this.#progress === 0 ? this.#handshake.accept(message) : message)]);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  finish(): Result {
    try {
      const script = this.#live();
      if (!this.done) throw new OtError('CLOSED', 'the run ended before the peer had sent everything', 'peer');
      return script.result();
    } finally {
      this.close();
    }
  }

  close(): void {
    this.#script?.wipe();
    this.#script = undefined;
  }

  /** Plays the whole run over a channel, with a message for each part. A failure closes the channel. */
  async run(peer: Peer): Promise<Result> {
    try {
      const { opening, stages } = this.#live();
      let part = await this.#handshake.exchange(peer, opening, stages[0].bytes);
      for (;;) {
        for (const reply of this.#advance(part)) await peer.send(reply);
        if (this.done) return this.finish();
        part = await peer.receive(stages[this.#progress].bytes);
      }
    } catch (error) {
      this.close();
      peer.close();
      throw error;
    }
  }

  #live(): Script<Result> {
    if (!this.#script)
      throw new OtError('CLOSED', 'this party has finished, failed or been closed', undefined, { retryable: false });
    return this.#script;
  }

  /** Runs the stages that `parts` holds, and the empty ones after them. It must hold whole parts and nothing else. */
  #advance(parts: Uint8Array): Uint8Array[] {
    const due = this.#live().stages.slice(this.#progress);
    const ends: number[] = [];
    for (const { bytes } of due) ends.push((ends.at(-1) ?? 0) + bytes);
    const last = ends.lastIndexOf(parts.length);
    if (last < 0) {
      const expected = ends.find((end) => end > 0) ?? 0;
      throw new OtError('BAD_MESSAGE', `the peer sent ${parts.length} bytes where ${expected} were due`, 'peer');
    }
    this.#progress += last + 1;
    return due
      .slice(0, last + 1)
      .flatMap(({ bytes, react }, i) => react(parts.subarray(ends[i] - bytes, ends[i])))
      .filter((reply) => reply.length > 0);
  }
}
