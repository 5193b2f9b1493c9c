// How two parties find out whether they run the same protocol, and name their session. docs/spec/base-ot.md has
// the format.

import { PEER_OPTIONS, type Peer, type PeerOptions } from '../channel/peer.js';
import type { Backend } from '../kernels/kernels.js';
import { checkBytes } from '../util/arguments.js';
import { concat, equalVartime } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { checkOptions } from '../util/options.js';
import { randomBytes } from '../util/random.js';
import { type Field, type Hasher, xof } from '../util/xof.js';

/** What every two-party protocol takes. */
export interface Options extends PeerOptions {
  /** Where the kernels run. The fastest available by default. */
  backend?: Backend;
  /** Bound into every key; both sides must pass the same. It is not kept secret from the peer. */
  context?: Uint8Array;
  /** The parties' names, bound into every key; both sides must pass the same. */
  ids?: { sender: string; receiver: string };
  /** 32 fresh bytes agreed beforehand, which name the session. Without them, one party draws and sends its own. */
  nonce?: Uint8Array;
}

/** The options that need no channel. */
export const SESSION_OPTIONS = 'backend context ids nonce';
export const COMMON_OPTIONS = `${SESSION_OPTIONS} ${PEER_OPTIONS}`;

/** A protocol whose parties have other names, such as the shared PRF, maps them to these two. */
export type Role = 'sender' | 'receiver';

/** What two parties must agree on before they run a protocol. */
export interface Terms {
  /** Names the family of protocols, and so fixes which settings follow. */
  suite: string;
  role: Role;
  /** Who draws the nonce. That party knows the session id before it has heard from the other. */
  leader: Role;
  /** Whatever else both sides must agree on, always in the same order, under the names that users know. */
  settings: Record<string, Field>;
}

const VERSION = 2;
const ROLES: readonly Role[] = ['sender', 'receiver'];
/** The version and the role. */
const PREAMBLE_BYTES = 2;
/** A fingerprint only explains a mistake. It is the session id that binds the settings. */
const FINGERPRINT_BYTES = 4;
const NONCE_BYTES = 32;
const SID_BYTES = 32;
const NOTHING = new Uint8Array();

/** Checks and copies what names a session. Call it before the first await, so that the caller may reuse its arrays. */
export function copyOptions(options: Options): Options & Required<Pick<Options, 'context' | 'ids'>> {
  const { context = NOTHING, ids = { sender: '', receiver: '' }, nonce } = options;
  checkBytes('context', context);
  if (nonce !== undefined) checkBytes('nonce', nonce, NONCE_BYTES);
  if (typeof ids?.sender !== 'string' || typeof ids.receiver !== 'string') {
    throw new TypeError('ids must hold two strings, sender and receiver');
  }
  checkOptions('ids', ids, 'sender receiver');
  return { ...options, context: new Uint8Array(context), ids: { ...ids }, nonce: nonce && new Uint8Array(nonce) };
}

/** One party's side of the agreement. Each party starts its first message with `header`, and `accept`s the other's. */
export class Handshake {
  readonly header: Uint8Array;
  readonly #hasher: Hasher;
  readonly #role: Role;
  readonly #values: Field[];
  readonly #fingerprints: [name: string, fingerprint: Uint8Array][];
  /** The length of the nonce in the peer's header. */
  readonly #nonceBytesDue: number;
  #sid: Uint8Array | undefined;

  constructor(hasher: Hasher, { suite, role, leader, settings }: Terms, options: Options = {}) {
    const { context, ids, nonce } = copyOptions(options);
    const all = { suite, ...settings, 'ids.sender': ids.sender, 'ids.receiver': ids.receiver, context };
    this.#hasher = hasher;
    this.#role = role;
    this.#values = Object.values(all);
    this.#fingerprints = Object.entries({ ...all, nonce: nonce ?? NOTHING }).map(([name, value]) => [
      name,
      this.#fingerprint(value),
    ]);
    const drawn = !nonce && role === leader ? randomBytes(NONCE_BYTES) : undefined;
    const known = nonce ?? drawn;
    this.#nonceBytesDue = known ? 0 : NONCE_BYTES;
    if (known) this.#deriveSid(known);
    this.header = concat([
      Uint8Array.of(VERSION, ROLES.indexOf(role)),
      ...this.#fingerprints.map(([, fingerprint]) => fingerprint),
      drawn ?? NOTHING,
    ]);
  }

  /** Whether `sid` is known: from the start for the leader or with an agreed nonce, and otherwise after `accept`. */
  get hasSid(): boolean {
    return this.#sid !== undefined;
  }

  /** The session id: a hash of the version, every setting and the nonce. */
  get sid(): Uint8Array {
    if (!this.#sid) throw new Error('the session id is unknown until the header of the peer is accepted');
    return this.#sid;
  }

  /**
   * Checks the header that starts the peer's first message, and returns a view of the rest.
   * @throws {@link OtError} `VERSION` for another version, `UNSUPPORTED` naming the first setting that differs,
   * and `BAD_MESSAGE` for a malformed header.
   */
  accept(message: Uint8Array): Uint8Array {
    let at = 0;
    const take = (length: number): Uint8Array => {
      at += length;
      if (at > message.length) throw new OtError('BAD_MESSAGE', "the peer's settings header is cut short", 'peer');
      return message.subarray(at - length, at);
    };
    const [version, role] = take(PREAMBLE_BYTES);
    if (version !== VERSION) {
      const advice = `upgrade helix-ot ${version < VERSION ? 'at the peer' : 'on this side'}`;
      throw new OtError('VERSION', `the peer speaks protocol ${version}, and this side ${VERSION}: ${advice}`, 'peer');
    }
    if (role >= ROLES.length) throw new OtError('BAD_MESSAGE', "the peer's settings header names no role", 'peer');
    for (const [name, fingerprint] of this.#fingerprints) {
      if (equalVartime(take(FINGERPRINT_BYTES), fingerprint)) continue;
      throw new OtError('UNSUPPORTED', `the two sides differ in the setting "${name}"`, 'peer');
    }
    if (ROLES[role] === this.#role) {
      throw new OtError('UNSUPPORTED', `both sides took the same role, "${this.#role}"`, 'peer');
    }
    if (this.#nonceBytesDue > 0) this.#deriveSid(take(this.#nonceBytesDue));
    return message.subarray(at);
  }

  /**
   * Sends the header and `body` as one message, and returns the body of the peer's, which must have `length` bytes.
   * Both parties call this before anything else, one that has nothing to say yet with no body. Neither waits for the
   * other to speak, so it costs no round, and on a mismatch both fail at once.
   */
  async exchange(peer: Peer, body: Uint8Array = NOTHING, length = 0): Promise<Uint8Array> {
    const [, message] = await Promise.all([peer.send(concat([this.header, body])), peer.receive()]);
    const rest = this.accept(message);
    if (rest.length === length) return rest;
    throw new OtError('BAD_MESSAGE', `the peer sent ${rest.length} bytes where ${length} were due`, 'peer');
  }

  #fingerprint(value: Field): Uint8Array {
    return xof(this.#hasher, FINGERPRINT_BYTES, 'ot1/setting', value);
  }

  #deriveSid(nonce: Uint8Array): void {
    this.#sid = xof(this.#hasher, SID_BYTES, 'ot1/sid', VERSION, ...this.#values, nonce);
  }
}
