import type { Channel } from '../channel/channel.js';
import { OtError } from '../util/errors.js';
import type { Call } from './call.js';
import { Link } from './link.js';
import { errorMessage, expectType, type Message, type ServerRole } from './wire.js';

/** A receiver cannot ask for `progress` messages more often than this. */
const MIN_HEARTBEAT_MS = 20;

/** The receiver at the other end of a link. */
export interface Client {
  address: string;
  /** How often it wants to hear that a long deck is moving. */
  heartbeatMs: number;
}

/** What the sender or the helper does with a link. */
export interface Role<T extends 'request' | 'ticket'> {
  name: ServerRole;
  /** The message that opens a call. */
  opening: T;
  maxCalls: number;
  /** The answer to `hello`. */
  welcome(): Message;
  /** What it throws goes to the receiver. A message that it returns is sent once the call no longer counts. */
  serve(call: Call, opening: Message<T>, client: Client): Promise<Message | undefined>;
}

export interface HostOptions {
  address: string;
  timeoutMs: number;
  /** How long the link may stay without a call. */
  idleMs: number;
  /** Hears of failures that are no `OtError`, and so are faults of this server. */
  onFault(error: unknown): void;
  onClose(): void;
}

/** A server's end of one receiver's link. */
export class Host<T extends 'request' | 'ticket'> {
  readonly #role: Role<T>;
  readonly #options: HostOptions;
  readonly #link: Link;
  #client: Client | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** Calls being served. One that the receiver has released may still hold resources, so it counts. */
  #serving = 0;

  constructor(channel: Channel, role: Role<T>, options: HostOptions) {
    this.#role = role;
    this.#options = options;
    this.#link = new Link(channel, 'peer', options.timeoutMs, {
      onStray: (call, message) => this.#accept(call, message),
      onClose: (reason) => {
        clearTimeout(this.#timer);
        this.#link.send(0, errorMessage(reason, role.name));
        options.onClose();
      },
    });
    this.#closeAfter(options.timeoutMs);
  }

  /** Refuses new calls, and closes the link when the open ones have ended. */
  drain(): void {
    this.#link.retire();
  }

  #closeAfter(ms: number): void {
    if (this.#link.usable)
      this.#timer = setTimeout(() => this.#link.close(new OtError('CLOSED', 'the link was idle')), ms);
  }

  #accept(id: number, message: Message): void {
    if (!this.#client) this.#greet(expectType(message, 'peer', 'hello'));
    else if (message.type === this.#role.opening && id > 0)
      this.#serve(this.#link.open(id), id, message as unknown as Message<T>);
    else expectType(message, 'peer', 'data', 'credit', 'release'); // Left over from a call that has ended.
  }

  #greet({ to, heartbeatMs }: Message<'hello'>): void {
    const { name } = this.#role;
    if (to !== name) throw new OtError('BAD_MESSAGE', `this server is a ${name}, not a ${to}`, to);
    this.#client = { address: this.#options.address, heartbeatMs: Math.max(heartbeatMs, MIN_HEARTBEAT_MS) };
    this.#link.send(0, this.#role.welcome());
    clearTimeout(this.#timer);
    this.#closeAfter(this.#options.idleMs);
  }

  async #serve(call: Call, id: number, opening: Message<T>): Promise<void> {
    const { name, maxCalls } = this.#role;
    clearTimeout(this.#timer);
    let last: Message | undefined;
    try {
      if (++this.#serving > maxCalls) throw new OtError('BUSY', `a link may have at most ${maxCalls} decks open`);
      if (!this.#link.usable) throw new OtError('CLOSED', `the ${name} is shutting down`);
      last = await this.#role.serve(call, opening, this.#client as Client);
    } catch (error) {
      if (!(error instanceof OtError)) this.#options.onFault(error);
      last = errorMessage(error, name);
    }
    if (last) this.#link.send(id, last);
    call.end(undefined);
    if (--this.#serving === 0) this.#closeAfter(this.#options.idleMs);
  }
}

/** Returns a function that sends `progress` once a heartbeat, and at up to `steps` equal steps besides. */
export function progressReporter(
  call: Call,
  { heartbeatMs }: Client,
  total: number,
  steps: number,
): (rows: number) => void {
  let [sentAt, step] = [performance.now(), 0];
  return (rows) => {
    const [quietMs, reached] = [performance.now() - sentAt, Math.floor((rows * steps) / total)];
    if (quietMs < heartbeatMs && (reached === step || quietMs < 2 * MIN_HEARTBEAT_MS)) return;
    [sentAt, step] = [sentAt + quietMs, reached];
    call.send({ type: 'progress', rows });
  };
}
