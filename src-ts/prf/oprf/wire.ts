// The messages of the oblivious PRF. docs/protocol-prf.md lays them out; a change here is a new version.
import { readU32, utf8 } from '../../util/bytes.js';
import { OtError, type Party } from '../../util/errors.js';

export const VERSION = 1;

/** A message's first byte. A refusal is the `error` of lookups, which a listener may send before any service runs. */
export const TYPES = {
  refusal: 1,
  hello: 64,
  welcome: 65,
  request: 66,
  order: 67,
  dealt: 68,
  granted: 69,
  claim: 70,
  seed: 71,
  transfer: 72,
  query: 73,
  answer: 74,
  challenge: 75,
  proof: 76,
} as const;
export type MessageType = keyof typeof TYPES;

/** What the helper is told of the key, if there is a helper. */
export const HELPER_MODES = ['none', 'masked-key', 'known-key'] as const;
export type HelperMode = (typeof HELPER_MODES)[number];

export const SOURCES = ['helper', 'transfer'] as const;
export type Source = (typeof SOURCES)[number];

/** The most tuples in one request. They keep every message within a 64 KiB frame, and a sender's pauses short. */
export const MAX_TUPLES: Record<Source, number> = { helper: 512, transfer: 8 };

export const FLAG = [false, true] as const;
export const TICKET_BYTES = 32;
export const SEED_BYTES = 32;
export const ROUTE_BYTES = 16;
const MAX_TOKEN_BYTES = 8192;

export function encodeToken(token: unknown): Uint8Array {
  if (typeof token !== 'string') throw new TypeError('token must be a string, or a function that gives one');
  const bytes = utf8(token);
  if (bytes.length > MAX_TOKEN_BYTES) throw new RangeError(`token must be at most ${MAX_TOKEN_BYTES} bytes`);
  return bytes;
}

/** Reads the fields of one message in order. Whatever is out of place is a `BAD_MESSAGE`. */
export class Reader {
  readonly type: MessageType;
  readonly #message: Uint8Array;
  readonly #from: Party;
  #at = 1;

  constructor(type: MessageType, message: Uint8Array, from: Party) {
    this.type = type;
    this.#message = message;
    this.#from = from;
  }

  get left(): number {
    return this.#message.length - this.#at;
  }

  /** A view of the next bytes. */
  bytes(length: number): Uint8Array {
    this.require(length <= this.left, 'is cut short');
    this.#at += length;
    return this.#message.subarray(this.#at - length, this.#at);
  }

  /** The field that ends the message. */
  last(length: number): Uint8Array {
    this.require(length >= this.left, 'is too long');
    return this.bytes(length);
  }

  end(): void {
    this.last(0);
  }

  u32(): number {
    return readU32(this.bytes(4), 0);
  }

  count(most: number): number {
    const count = this.u32();
    this.require(count >= 1 && count <= most, `must count from 1 to ${most} tuples`);
    return count;
  }

  oneOf<T>(values: readonly T[]): T {
    const [index] = this.bytes(1);
    this.require(index < values.length, 'names an unknown setting');
    return values[index];
  }

  /** The token that ends a request, unless it is empty. */
  token(): string | undefined {
    this.require(this.left <= MAX_TOKEN_BYTES, 'has too long a token');
    return new TextDecoder().decode(this.last(this.left)) || undefined;
  }

  version(): void {
    const version = this.u32();
    if (version !== VERSION) throw new OtError('VERSION', `this is version ${VERSION} of the OPRF, not ${version}`);
  }

  require(condition: boolean, fault: string): void {
    if (!condition) throw new OtError('BAD_MESSAGE', `the ${this.#from}'s "${this.type}" ${fault}`, this.#from);
  }
}
