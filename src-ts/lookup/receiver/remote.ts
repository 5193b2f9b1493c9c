import type { Channel } from '../../channel/channel.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import type { Hasher } from '../../util/xof.js';
import { Link } from '../link.js';
import { type Message, PROTOCOL_VERSION, type ServerRole } from '../wire.js';

export type Tap = (direction: 'sent' | 'received', bytes: Uint8Array) => void;

export interface RemoteOptions {
  role: ServerRole;
  dial(): Channel & { opened?: Promise<void> };
  /** The fingerprint of the server's key, if the link is to be sealed. */
  pin: string | undefined;
  kernels: Hasher;
  timeoutMs: number;
  /** Sees frames as they travel. */
  onFrame: Tap;
  /** Sees them unsealed. */
  onMessage: Tap | undefined;
  onTable?(table: Message<'table'>): void;
}

const tapped = (channel: Channel, tap: Tap): Channel => ({
  send(message) {
    tap('sent', message);
    return channel.send(message);
  },
  async receive(signal) {
    const message = await channel.receive(signal);
    tap('received', message);
    return message;
  },
  close: () => channel.close(),
});

/** One of the two servers. Its link is opened again whenever a call finds it gone. */
export class Remote {
  readonly #options: RemoteOptions;
  readonly #receiver: Scope;
  #link: Link | undefined;
  #opening: Promise<Link> | undefined;

  constructor(receiver: Scope, options: RemoteOptions) {
    this.#receiver = receiver;
    this.#options = options;
  }

  async link(): Promise<Link> {
    if (this.#link?.usable) return this.#link;
    this.#opening ??= this.#open().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  /** Later calls get a new link. */
  retire(): void {
    this.#link?.retire();
  }

  async #open(): Promise<Link> {
    const { role, dial, pin, kernels, timeoutMs, onFrame, onMessage, onTable } = this.#options;
    const life = new Scope(this.#receiver);
    const silence = new OtError('TIMEOUT', `the ${role} did not answer in ${timeoutMs} ms`, role);
    const timer = setTimeout(life.end, timeoutMs, silence);
    try {
      life.check();
      const socket = dial();
      let channel = tapped(socket, onFrame);
      let link: Link | undefined;
      life.defer((reason) => (link ? link.close(reason) : channel.close()));
      await life.race(socket.opened);
      if (pin)
        channel = await life.race(
          import('../seal.js').then((seal) => seal.sealAsReceiver(kernels, channel, role, pin)),
        );
      link = new Link(onMessage ? tapped(channel, onMessage) : channel, role, timeoutMs, { onClose: life.end });

      const greeting = link.open();
      greeting.send({ type: 'hello', version: PROTOCOL_VERSION, to: role, heartbeatMs: Math.ceil(timeoutMs / 3) });
      const welcome = await greeting.next(role === 'sender' ? 'table' : 'ready');
      greeting.end(undefined);
      if (welcome.type === 'table') onTable?.(welcome);
      this.#link = link;
      return link;
    } catch (error) {
      life.end(error);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
