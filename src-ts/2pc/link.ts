// A session's named channels. Work that runs ahead has names of its own, so each name's messages come in a fixed order.
import type { Channel } from '../channel/channel.js';
import { type Multiplexer, multiplex } from '../channel/multiplex.js';
import { Peer, type PeerOptions } from '../channel/peer.js';
import { OtError } from '../util/errors.js';
import { pacer } from '../util/pace.js';
import type { Scope } from '../util/scope.js';

/** It holds a whole message of a full batch, so that none waits for credit. */
const WINDOW_BYTES = 2 ** 22;

export const bytesFor = (bits: number): number => Math.ceil(bits / 8);

export class Link {
  readonly yieldIfDue = pacer();
  readonly #life: Scope;
  readonly #shared: Multiplexer;
  /** The channel beneath, and each name. */
  readonly #channels: Channel[];
  readonly #peers = new Map<string, Peer>();
  /** Carries the first message of each call. */
  readonly #calls: Peer;
  readonly #sending = new Set<Promise<void>>();
  /** Settles once the peer's first message for the latest call has been checked. */
  #begun: Promise<unknown> | undefined;
  #waitingToBegin = false;

  constructor(channel: Channel, names: string[], { timeoutMs, startTimeoutMs }: PeerOptions, life: Scope) {
    // Making a peer checks the options, which must happen before the channel is taken over.
    new Peer(channel, { timeoutMs, startTimeoutMs });
    this.#life = life;
    this.#shared = multiplex(channel, { windowBytes: WINDOW_BYTES, maxMessageBytes: WINDOW_BYTES });
    life.defer(this.#shared.close);
    const calls = this.#shared.open('calls');
    this.#channels = [channel, calls];
    this.#calls = new Peer({ ...calls, heardAt: this.#heardAt }, { timeoutMs, startTimeoutMs }, life);
    for (const name of names) this.#peers.set(name, new Peer(this.open(name), { timeoutMs }, life));
  }

  /** A name on which nothing is read, and no silence counts, until the peer is known to make the same call. */
  open(name: string): Channel {
    const named = this.#shared.open(name);
    this.#channels.push(named);
    return {
      ...named,
      receive: async (signal) => {
        await this.#begun;
        const message = await named.receive(signal);
        // Messages that wait on several names would otherwise all be worked on in one task.
        await this.yieldIfDue();
        return message;
      },
      heardAt: () => (this.#waitingToBegin ? performance.now() : this.#heardAt()),
    };
  }

  /** Sends a call's first message, and checks the peer's. The call need not wait for that before it sends more. */
  begin<T>(message: Uint8Array, check: (theirs: Uint8Array) => T): Promise<T> {
    this.#calls.expectNewCall();
    this.#waitingToBegin = true;
    this.#track(this.#calls.send(message));
    const begun = this.#calls.receive().then((theirs) => {
      this.#waitingToBegin = false;
      return check(theirs);
    });
    begun.catch(this.#life.end);
    this.#begun = begun;
    return begun;
  }

  /** Awaiting this is optional, and gives backpressure. */
  send(name: string, message: Uint8Array): Promise<void> {
    this.#life.check(); // A message made from wiped secrets would hide nothing.
    return this.#track(this.#peer(name).send(message));
  }

  /** The peer's next message, which must be a string of so many bits, and then `moreBytes`. */
  async receive(name: string, bits: number, moreBytes = 0): Promise<Uint8Array> {
    const message = await this.#peer(name).receive(bytesFor(bits) + moreBytes);
    this.#life.check();
    if (bits % 8 === 0 || message[bytesFor(bits) - 1] >> (bits % 8) === 0) return message;
    throw new OtError('BAD_MESSAGE', 'the peer set a padding bit', 'peer');
  }

  /** Sends a message of so many bits, and receives the peer's like it. */
  swap(name: string, message: Uint8Array, bits = 8 * message.length): Promise<Uint8Array> {
    this.send(name, message);
    return this.receive(name, bits);
  }

  /** Resolves once nothing is left to send. */
  async flush(): Promise<void> {
    await Promise.allSettled(this.#sending);
  }

  /**
   * Ends the session if work that nobody awaits yet fails. A closed link is left for the next read to find, since a
   * message that has already arrived may say why the peer hung up.
   */
  watch<T>(work: Promise<T>): Promise<T> {
    work.catch((error) => (error instanceof OtError && error.code === 'CLOSED') || this.#life.end(error));
    return work;
  }

  #peer(name: string): Peer {
    return this.#peers.get(name) as Peer;
  }

  #track(sent: Promise<void>): Promise<void> {
    const forget = (): boolean => this.#sending.delete(sent);
    this.#sending.add(sent);
    this.watch(sent).then(forget, forget);
    return sent;
  }

  /** On a slow link one name can fill the wire, and that is no silence on the others. */
  #heardAt = (): number => Math.max(...this.#channels.map((channel) => channel.heardAt?.() ?? -Infinity));
}
