// Named channels over one channel. docs/spec/base-ot.md has the format.
import { checkInteger, isBytes } from '../util/arguments.js';
import { concat, utf8 } from '../util/bytes.js';
import { disposable } from '../util/disposable.js';
import { OtError } from '../util/errors.js';
import { checkOptions } from '../util/options.js';
import { Scope } from '../util/scope.js';
import { type Channel, checkChannel, closedError, closeQuietly } from './channel.js';
import { badFrame, deliver, FIRST_WINDOW_BYTES, Inbox, type Lane, Outbox, TYPES, type Write } from './lane.js';

export interface MultiplexOptions {
  /** How much the peer may send on one name ahead of its reader: at least 256 KiB, and 2 MiB by default. */
  windowBytes?: number;
  /** The longest message to accept. 64 MiB by default. */
  maxMessageBytes?: number;
}

export interface Multiplexer extends Disposable, AsyncDisposable {
  /** The channel of this name, of up to 255 bytes. Each end opens a name once, and closing it leaves the others open. */
  open(name: string): Channel;
  /** Closes every name, and the channel beneath. */
  close(): void;
}

const MAX_NAME_BYTES = 255;
/** How many names the peer may use that this end has not opened. */
const MAX_UNOPENED = 256;

/**
 * Splits a channel, which it takes over, into named ones. Both ends multiplex, and open the same names in any order. Each
 * name has a window of its own, so a reader that stalls holds up no other.
 * @example
 * const shared = multiplex(webSocketChannel(socket));
 * const [sender, receiver] = await Promise.all([OtSender.setup(shared.open('out')), OtReceiver.setup(shared.open('in'))]);
 */
export function multiplex(channel: Channel, options: MultiplexOptions = {}): Multiplexer {
  checkOptions('multiplex', options, 'windowBytes maxMessageBytes');
  const { windowBytes = 2 ** 21, maxMessageBytes = 2 ** 26 } = options;
  checkChannel(channel);
  checkInteger('windowBytes', windowBytes, FIRST_WINDOW_BYTES, 2 ** 30);
  checkInteger('maxMessageBytes', maxMessageBytes, 1, 2 ** 32 - 1);

  const life = new Scope();
  /** These are keyed by a name's bytes, as a character for each. A name that this end has closed has no lane. */
  const lanes = new Map<string, Lane>();
  const opened = new Set<string>();
  const unopened = new Set<string>();
  const keyOf = (name: Uint8Array): string => String.fromCharCode(...name);
  const lose = (cause: unknown): void => life.end(cause instanceof OtError ? cause : closedError(cause));
  const endLane = ({ inbox, outbox }: Lane, reason: unknown): void => {
    inbox.end(reason);
    outbox.fail(reason);
  };
  life.defer((reason) => {
    for (const lane of lanes.values()) endLane(lane, reason);
    closeQuietly(channel);
  });

  function addLane(name: Uint8Array): Lane {
    const write: Write = (type, body = new Uint8Array()) => {
      const written = (async () => {
        life.check();
        await channel.send(concat([Uint8Array.of(type, name.length), name, body]));
      })().catch((cause) => {
        throw cause instanceof OtError ? cause : closedError(cause);
      });
      // The other names may still have messages to read, so only the reading loop ends them.
      written.catch((reason) => lane.outbox.fail(reason));
      return written;
    };
    const inbox = new Inbox(write, { windowBytes, maxMessageBytes });
    const lane: Lane = { write, inbox, outbox: new Outbox(write), heardAt: -Infinity };
    lanes.set(keyOf(name), lane);
    return lane;
  }

  function accept(frame: Uint8Array): void {
    if (!isBytes(frame) || !(frame[0] >= TYPES.piece && frame[0] <= TYPES.alive && frame.length >= 2 + frame[1])) {
      throw badFrame('sent a message that is not multiplexed: both ends must call multiplex');
    }
    const name = new Uint8Array(frame.subarray(2, 2 + frame[1]));
    const key = keyOf(name);
    if (!opened.has(key) && unopened.add(key).size > MAX_UNOPENED) {
      throw new OtError('LIMIT', `the peer used more than ${MAX_UNOPENED} names that this end has not opened`, 'peer');
    }
    const lane = lanes.get(key) ?? (opened.has(key) ? undefined : addLane(name));
    if (lane) deliver(lane, frame[0], frame.subarray(2 + name.length));
  }

  (async () => {
    while (!life.ended) accept(await channel.receive());
  })().catch(lose);

  return disposable<Multiplexer>({
    open(text) {
      if (typeof text !== 'string') throw new TypeError('name must be a string');
      const name = utf8(text);
      if (name.length > MAX_NAME_BYTES) throw new RangeError(`name must be at most ${MAX_NAME_BYTES} bytes long`);
      const key = keyOf(name);
      if (opened.has(key)) throw new RangeError('this name has been opened before: each can be opened once');
      const lane = lanes.get(key) ?? addLane(name);
      const { write, inbox, outbox } = lane;
      opened.add(key);
      unopened.delete(key);
      if (life.ended) life.defer((reason) => endLane(lane, reason));
      else inbox.open();
      let closed = false;
      return {
        send: (message) => outbox.send(message),
        receive: (signal) => inbox.receive(signal),
        close() {
          if (closed) return;
          closed = true;
          inbox.end(closedError());
          write(TYPES.stopSending);
          outbox.finish(() => {
            write(TYPES.end);
            lanes.delete(key);
          });
        },
        keepAlive: () => void write(TYPES.alive),
        heardAt: () => lane.heardAt,
      };
    },
    close: () => life.end(closedError()),
  });
}
