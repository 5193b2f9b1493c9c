// What `onMessage` shows of a lookup. docs/spec/decks.md and docs/spec/replicas.md define the messages.
import type { Server } from '../../src-ts/cli/demo/contract.js';
import { type Direction, socketBytesOf } from '../common/framing.js';

/** By a message's first byte. */
const TYPES: Record<number, string> = {
  ...'hello error ready table ticket held request dealing progress dealt data credit release'.split(' '),
  16: 'alive',
  18: 'quota',
  20: 'replica',
  21: 'watch',
  22: 'serving',
  23: 'describe',
  24: 'unlock',
  25: 'fetch',
  26: 'read',
  27: 'file',
};

const HEADER_BYTES = 5;
const SAMPLE_BYTES = 32;
/** The messages that open a call, and the bytes of their fields that come before the part worth showing. */
const OPENINGS: Record<string, number> = { ticket: 0, request: 0, unlock: 88, fetch: 121, read: 0 };
/** Where a `fetch` has its flag for unconditional mode. Without that, both shares begin with the same AES key. */
const UNCONDITIONAL_AT = HEADER_BYTES + 108;
const AES_KEY_BYTES = 16;
/** A sender that has not said by now that its deck is dealt must not hold back a record that has arrived. */
const LAST_WORD_MS = 500;

/** All the messages of one type that went one way in one call. An upload has thousands. */
export interface Run {
  server: Server;
  direction: Direction;
  type: string;
  /** The type of the message that opened the latest call to that server, or `rows` for what follows an unlock. */
  call: string | undefined;
  count: number;
  /** On the socket, with WebSocket's framing. */
  bytes: number;
  /** The start of the first. */
  sample: Uint8Array;
}

function sampleOf(type: string, message: Uint8Array): Uint8Array {
  const common = type === 'fetch' && !message[UNCONDITIONAL_AT] ? AES_KEY_BYTES : 0;
  const start = HEADER_BYTES + (OPENINGS[type] ?? 0) + common;
  return message.slice(start, start + SAMPLE_BYTES);
}

export class Tape {
  /** All that it has seen, which `clear` leaves as it is. */
  bytesEver = 0;

  readonly #runs = new Map<string, Run>();
  readonly #calls: Partial<Record<Server, string>> = {};
  #dealt: Promise<void> | undefined;
  #onDealt: (() => void) | undefined;

  readonly onMessage = (server: Server, direction: Direction, message: Uint8Array): void => {
    const type = TYPES[message[0]] ?? 'other';
    if (type in OPENINGS) this.#calls[server] = type;
    if (type === 'request') {
      this.#dealt = new Promise((resolve) => {
        this.#onDealt = resolve;
      });
    }
    if (type === 'dealt' && server === 'sender') this.#onDealt?.();

    const call = this.#calls[server];
    const key = `${server} ${direction} ${type} ${call}`;
    let run = this.#runs.get(key);
    if (!run) {
      run = { server, direction, type, call, count: 0, bytes: 0, sample: sampleOf(type, message) };
      this.#runs.set(key, run);
    }
    run.count++;
    const bytes = socketBytesOf(message.length, direction);
    run.bytes += bytes;
    this.bytesEver += bytes;
    // With one server, the unlock's call goes on to fetch.
    if (call === 'unlock' && type === 'data' && direction === 'received') this.#calls[server] = 'rows';
  };

  clear(): void {
    this.#runs.clear();
    this.#dealt = undefined;
  }

  /** What has travelled since `clear`. The sender's last message on a deck may come just after the helper's rows. */
  async runs(): Promise<Run[]> {
    await Promise.race([this.#dealt, new Promise((resume) => setTimeout(resume, LAST_WORD_MS))]);
    return [...this.#runs.values()];
  }
}
