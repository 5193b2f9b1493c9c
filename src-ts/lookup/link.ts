import type { Channel } from '../channel/channel.js';
import { OtError, type Party } from '../util/errors.js';
import { Call, type Carrier } from './call.js';
import { decode, encode, errorOf, type Message } from './wire.js';

export interface LinkEvents {
  /** A message for no open call. A server opens calls from these; what is left over from an ended call is dropped. */
  onStray?(call: number, message: Message): void;
  /** Runs while the channel can still carry a last message. */
  onClose?(reason: unknown): void;
}

/** Many calls at once over one channel between a receiver and a server. Call 0 is the link's own. */
export class Link implements Carrier {
  readonly party: Party;
  readonly timeoutMs: number;
  readonly #channel: Channel;
  readonly #events: LinkEvents;
  readonly #calls = new Map<number, Call>();
  #closed: { reason: unknown } | undefined;
  #retired = false;
  #lastId = -1;
  #heardAt = 0;

  constructor(channel: Channel, party: Party, timeoutMs: number, events: LinkEvents = {}) {
    this.#channel = channel;
    this.party = party;
    this.timeoutMs = timeoutMs;
    this.#events = events;
    this.#listen().catch((error) => this.#fail(error));
  }

  /** Whether new calls may use this link. */
  get usable(): boolean {
    return !this.#closed && !this.#retired;
  }

  /** Calls are numbered upwards by the receiver; a server passes the number that it was sent. */
  open(id = this.#lastId + 1): Call {
    if (id <= this.#lastId) throw new OtError('BAD_MESSAGE', `the ${this.party} reused a call's number`, this.party);
    this.#lastId = id;
    const call = new Call(this, id);
    this.#calls.set(id, call);
    if (this.#closed) call.end(this.#closed.reason);
    return call;
  }

  /** A failure closes the link, and is not thrown. */
  send(call: number, message: Message): void | Promise<void> {
    try {
      return this.#channel.send(encode(call, message))?.catch((error) => this.#fail(error));
    } catch (error) {
      this.#fail(error);
    }
  }

  forget(call: number, silent: boolean): void {
    this.#calls.delete(call);
    // A socket can die without closing. If no call has heard anything, the receiver should dial again.
    if (silent && this.party !== 'peer' && performance.now() - this.#heardAt >= this.timeoutMs) this.#retired = true;
    // After this turn's work, so that a server's last word on the call leaves first.
    if (this.#retired) setTimeout(() => this.retire());
  }

  /** Closes the link once its open calls have ended. */
  retire(): void {
    this.#retired = true;
    if (this.#calls.size === 0) this.close(new OtError('CLOSED', 'the link was closed'));
  }

  close(reason: unknown): void {
    if (this.#closed) return;
    this.#closed = { reason };
    this.#events.onClose?.(reason);
    for (const call of this.#calls.values()) call.end(reason);
    this.#channel.close();
  }

  #fail(cause: unknown): void {
    const { party } = this;
    const lost = !(cause instanceof OtError) || (cause.code === 'CLOSED' && cause.party === 'peer');
    this.close(lost ? new OtError('CLOSED', `the link to the ${party} was lost`, party, { cause }) : cause);
  }

  /** Never waits on anything but the channel, so unread messages pile up only in calls, which bound them. */
  async #listen(): Promise<void> {
    while (!this.#closed) {
      const { call, message } = decode(await this.#channel.receive(), this.party);
      this.#heardAt = performance.now();
      if (call === 0 && message.type === 'error') throw errorOf(message, this.party);
      const open = this.#calls.get(call);
      if (open) open.deliver(message);
      else if (!this.#closed) this.#events.onStray?.(call, message);
    }
  }
}
