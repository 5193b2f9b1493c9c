import { type Channel, closeQuietly } from '../channel/channel.js';
import type { Deadline } from '../util/deadline.js';
import { OtError, type Party } from '../util/errors.js';
import type { Scope } from '../util/scope.js';
import { Call } from './call.js';
import type { AnyMessage, Codec } from './codec.js';
import { errorOf, type LinkMessage } from './messages.js';

/** A server that only ever says that it is working cannot keep a call waiting for longer than this. */
const MAX_WORKING_MS = 600_000;

export interface LinkOptions<M> {
  codec: Codec<M>;
  /** The other end. To a server, every client is `peer`. */
  party: Party;
  timeoutMs: number;
  /** The link closes when this ends, and ends it when the link fails. */
  scope: Scope;
  /** Takes the messages that belong to no open call. Without it they are dropped. */
  onStray?(call: number, message: M): void;
  onSend?(): void;
  /** Gives a last message to send, from the reason for closing. */
  farewell?(reason: unknown): M | LinkMessage | undefined;
}

/** Opens a channel, which may still be connecting. */
export type Dial = () => (Channel & { opened?: Promise<void> }) | Promise<Channel>;

export const silenceOf = (party: Party, timeoutMs: number): OtError =>
  new OtError('TIMEOUT', `the ${party} was silent for ${timeoutMs} ms`, party);

/** Dials, and waits for the channel to open. It is closed when the scope ends, even if that comes first. */
export async function openChannel(scope: Scope, dial: Dial): Promise<Channel> {
  scope.check();
  const opening = async (): Promise<Channel> => {
    const channel: Channel & { opened?: Promise<void> } = await dial();
    scope.defer(() => closeQuietly(channel));
    await channel.opened;
    return channel;
  };
  return scope.race(opening());
}

/**
 * Carries calls over one channel. It has one deadline: the link fails if the other end says nothing for `timeoutMs`
 * while any call waits for it. Calls share the socket, so one that is queued behind another's bytes is not silent.
 */
export class Link<M extends AnyMessage> {
  readonly party: Party;
  readonly scope: Scope;
  readonly calls = new Map<number, Call<M>>();
  /** When anything last arrived. This clock, unlike the timers', goes on while a machine sleeps. */
  heardAt = Date.now();

  readonly #channel: Channel;
  readonly #options: LinkOptions<M>;
  readonly #silence: Deadline;
  #waits = 0;
  #newsAt = 0;
  #lastId = -1;
  #retired = false;

  constructor(channel: Channel, options: LinkOptions<M>) {
    const { party, scope, timeoutMs } = options;
    this.#channel = channel;
    this.#options = options;
    this.party = party;
    this.scope = scope;
    this.#silence = scope.endAfter(timeoutMs, () => silenceOf(party, timeoutMs));
    this.#silence.pause();
    scope.defer((reason) => {
      const last = options.farewell?.(reason);
      if (last) this.send(0, last);
      closeQuietly(channel);
    });
    this.#listen().catch(this.#fail);
  }

  /** Whether new calls may use this link. */
  get usable(): boolean {
    return !this.scope.ended && !this.#retired;
  }

  /** The client numbers calls upwards from 0, which is the greeting. A server passes the number that it was sent. */
  open(id = this.#lastId + 1): Call<M> {
    if (id <= this.#lastId) throw new OtError('BAD_MESSAGE', `the ${this.party} reused a call's number`, this.party);
    this.#lastId = id;
    const call = new Call<M>(this, id);
    this.calls.set(id, call);
    call.scope.defer(() => {
      this.calls.delete(id);
      // A later task, so that a server's last message on the call leaves first.
      if (this.#retired && !this.scope.ended) setTimeout(() => this.retire());
    });
    return call;
  }

  /** A failure closes the link, and is not thrown. */
  send(call: number, message: M | LinkMessage): void | Promise<void> {
    try {
      this.#options.onSend?.();
      return this.#channel.send(this.#options.codec.encode(call, message as M))?.catch(this.#fail);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Counts the other end's silence against it until the work settles. */
  async waitFor<T>(work: Promise<T>): Promise<T> {
    if (this.#waits++ === 0) this.heardNews();
    try {
      return await work;
    } finally {
      if (--this.#waits === 0) this.#silence.pause();
    }
  }

  /** The other end has got further. A socket also calls this for part of a long message. */
  heardNews = (): void => {
    this.#newsAt = performance.now();
    if (this.#waits > 0) this.#silence.restart();
  };

  /** Whether the other end has got further in that many milliseconds. */
  movedWithin(ms: number): boolean {
    return performance.now() - this.#newsAt < ms;
  }

  /** Closes the link once its open calls have ended. */
  retire(): void {
    this.#retired = true;
    if (this.calls.size === 0) this.scope.end(new OtError('CLOSED', 'the link was closed'));
  }

  #fail = (cause: unknown): void => {
    const { party } = this;
    const lost = !(cause instanceof OtError) || (cause.code === 'CLOSED' && cause.party === 'peer');
    this.scope.end(lost ? new OtError('CLOSED', `the link to the ${party} was lost`, party, { cause }) : cause);
  };

  /** This waits on nothing but the channel, so unread messages pile up only in calls, which bound them. */
  async #listen(): Promise<void> {
    for (;;) {
      const frame = await this.#channel.receive();
      if (this.scope.ended) return;
      const { call: id, message } = this.#options.codec.decode(frame, this.party);
      const [call, common] = [this.calls.get(id), message as AnyMessage as LinkMessage];
      this.heardAt = Date.now();
      if (id === 0 && common.type === 'error') throw errorOf(common, this.party);
      if (common.type === 'alive' && this.party !== 'peer') {
        if (common.working && this.#waits > 0 && this.movedWithin(MAX_WORKING_MS)) this.#silence.restart();
      } else if (!call) this.#options.onStray?.(id, message);
      else if (call.deliver(common)) this.heardNews();
    }
  }
}
