// How a sender and its helper show each other that they hold their secret: HMAC-SHA-256 of labelled bytes.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { protocolMismatch } from '../rpc/codec.js';
import { PROTOCOL_VERSION, type ServerRole } from '../rpc/messages.js';
import { listOf } from '../util/arguments.js';
import { concat, littleEndian, toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';

export const SECRET_TAG_BYTES = 32;

/** The two servers' clocks may differ by this much, and a signed header is good for this long either side of its time. */
export const SKEW_MS = 60_000;

const [PROTOCOL_BYTES, TIME_BYTES] = [4, 8];

const MIN_SECRET_BYTES = 32;

/** The secret that a sender shares with its helper. During a rotation there are several: the first signs, and all are accepted. */
export class Secret {
  #values: readonly string[] | undefined;
  #shared = false;

  constructor(given?: string | readonly string[]) {
    if (given !== undefined) this.replace(given);
  }

  get values(): readonly string[] {
    // A sender that was given none still signs its own passes, with one that nobody else knows.
    this.#values ??= [toHex(randomBytes(MIN_SECRET_BYTES))];
    return this.#values;
  }

  /** Whether the operator gave it, so that a helper can hold it too. */
  get shared(): boolean {
    return this.#shared;
  }

  replace(given: string | readonly string[]): void {
    const values = listOf('secret', given);
    if (values.some((value) => Buffer.byteLength(value) < MIN_SECRET_BYTES)) {
      throw new RangeError(`secret must be at least ${MIN_SECRET_BYTES} bytes long; "openssl rand -hex 32" makes one`);
    }
    this.#values = values;
    this.#shared = true;
  }
}

const hmac = (key: string, label: string, bytes: Uint8Array): Uint8Array =>
  createHmac('sha256', key).update(label).update(bytes).digest();

/** @param label Names one use of the secret. No label may be the start of another. */
export const tagOf = ({ values }: Secret, label: string, bytes: Uint8Array): Uint8Array =>
  hmac(values[0], label, bytes);

/** @throws {@link OtError} `UNAUTHORIZED` unless `tagOf` made the tag from an accepted secret, this label and these bytes. */
export function checkTag({ values, shared }: Secret, label: string, bytes: Uint8Array, tag: Uint8Array): void {
  const matches = (value: string): boolean => timingSafeEqual(tag, hmac(value, label, bytes));
  if (tag.length === SECRET_TAG_BYTES && values.some(matches)) return;
  const why = shared
    ? 'the sender and the helper do not share a secret'
    : 'the sender was started without a secret, so it can have no helper';
  throw new OtError('UNAUTHORIZED', why);
}

/** The value of an HTTP header between the servers: the protocol's number, the fields and the time, and their tag. */
export function signHeader(secret: Secret, label: string, fields: Uint8Array[], time: number): string {
  const signed = concat([littleEndian(PROTOCOL_VERSION, PROTOCOL_BYTES), ...fields, littleEndian(time, TIME_BYTES)]);
  return Buffer.concat([signed, tagOf(secret, label, signed)]).toString('base64url');
}

/** Checks who signed a header, and that they speak this protocol. `checkFresh` checks its time. */
export function openHeader(
  secret: Secret,
  label: string,
  header: unknown,
  reader: ServerRole,
): { fields: Buffer; time: number } {
  const bytes = Buffer.from(typeof header === 'string' ? header : '', 'base64url');
  const signed = bytes.subarray(0, -SECRET_TAG_BYTES);
  checkTag(secret, label, signed, bytes.subarray(-SECRET_TAG_BYTES));
  const theirs = signed.readUInt32LE(0);
  if (theirs !== PROTOCOL_VERSION) {
    throw protocolMismatch(
      `the ${reader}`,
      PROTOCOL_VERSION,
      reader === 'sender' ? 'the helper' : 'the sender',
      theirs,
    );
  }
  return {
    fields: signed.subarray(PROTOCOL_BYTES, -TIME_BYTES),
    time: Number(signed.readBigUInt64LE(signed.length - TIME_BYTES)),
  };
}

export function checkFresh(time: number): void {
  if (Math.abs(Date.now() - time) <= SKEW_MS) return;
  throw new OtError('UNAUTHORIZED', "the request has expired, or the two servers' clocks are over a minute apart");
}
