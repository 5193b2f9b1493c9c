import type { Channel } from '../../channel/channel.js';
import { Peer, type PeerOptions } from '../../channel/peer.js';
import { decode, encode, errorMessage, expectType, type ServerRole } from '../../lookup/wire.js';
import { concat, littleEndian } from '../../util/bytes.js';
import { OtError, type Party } from '../../util/errors.js';
import { type MessageType, Reader, TYPES } from './wire.js';

/** Opens a private channel to the helper. Helpers behind a balancer are told apart by a hash of `route`. */
export type DialHelper = (route: string) => Channel | Promise<Channel>;

/** A channel that may still be connecting. */
function deferred(opening: Promise<Channel>): Channel {
  opening.catch(() => {}); // Whoever sends or receives hears of it.
  return {
    send: async (message) => (await opening).send(message),
    receive: async (signal) => (await opening).receive(signal),
    close: () => void opening.then((channel) => channel.close()).catch(() => {}),
  };
}

/** Typed messages to and from one party. Every call settles in time, and an error names that party. */
export class Link {
  readonly #channel: Channel;
  readonly #party: Party;
  readonly #options: PeerOptions;
  readonly #peer: Peer;

  constructor(channel: Channel | Promise<Channel>, party: Party, options: PeerOptions) {
    this.#channel = channel instanceof Promise ? deferred(channel) : channel;
    this.#party = party;
    this.#options = options;
    this.#peer = new Peer(this.#channel, options);
  }

  /** A number is sent in four bytes. */
  send(type: MessageType, ...fields: (Uint8Array | number)[]): Promise<void> {
    const parts = fields.map((field) => (typeof field === 'number' ? littleEndian(field, 4) : field));
    return this.#peer.send(concat([Uint8Array.of(TYPES[type]), ...parts])).catch(this.#blame);
  }

  /** Waits for a message of one of the types due. A server's refusal throws the error that it carries. */
  async receive(due: MessageType | MessageType[], timeoutMs?: number): Promise<Reader> {
    const party = this.#party;
    const peer = timeoutMs ? new Peer(this.#channel, { ...this.#options, timeoutMs }) : this.#peer;
    const message = await peer.receive().catch(this.#blame);
    if (message[0] === TYPES.refusal && party !== 'peer') expectType(decode(message, party).message, party);
    const types = [due].flat();
    const type = types.find((name) => TYPES[name] === message[0]);
    if (type) return new Reader(type, message, party);
    throw new OtError(
      'BAD_MESSAGE',
      `the ${party} sent another message where "${types.join('" or "')}" was due`,
      party,
    );
  }

  /** Carries another protocol's messages. Closing it leaves the link open, for a last word. */
  tunnel(): Channel {
    return {
      send: (message) => this.send('transfer', message),
      receive: async () => {
        const message = await this.receive('transfer');
        return new Uint8Array(message.last(message.left));
      },
      close() {},
    };
  }

  /** A server's last word: it says why, if the channel still works, and closes. */
  refuse(error: unknown, role: ServerRole): void {
    const refusal = encode(0, errorMessage(error, role));
    (async () => this.#channel.send(refusal))().catch(() => {});
    this.close();
  }

  close(): void {
    this.#peer.close();
  }

  readonly #blame = (error: unknown): never => {
    if (!(error instanceof OtError) || error.party !== 'peer') throw error;
    throw new OtError(error.code, error.message.replace('the peer', `the ${this.#party}`), this.#party, {
      cause: error,
    });
  };
}
