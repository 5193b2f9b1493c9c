// How a sender and its helper show each other that they hold their secret: HMAC-SHA-256 of labelled bytes.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { protocolMismatch } from '../rpc/codec.js';
import { PROTOCOL_VERSION, type ServerRole } from '../rpc/messages.js';
import { concat, littleEndian } from '../util/bytes.js';
import { OtError } from '../util/errors.js';

export const SECRET_TAG_BYTES = 32;

/** The two servers' clocks may differ by this much, and a signed header is good for this long either side of its time. */
export const SKEW_MS = 60_000;

const [PROTOCOL_BYTES, TIME_BYTES] = [4, 8];

/** @param label Names one use of the secret. No label may be the start of another. */
export const tagOf = (secret: string, label: string, bytes: Uint8Array): Uint8Array =>
  createHmac('sha256', secret).update(label).update(bytes).digest();

/** @throws {@link OtError} `UNAUTHORIZED` unless `tagOf` made the tag from the same secret, label and bytes. */
export function checkTag(secret: string, label: string, bytes: Uint8Array, tag: Uint8Array): void {
  if (tag.length === SECRET_TAG_BYTES && timingSafeEqual(tag, tagOf(secret, label, bytes))) return;
  throw new OtError('UNAUTHORIZED', 'the sender and the helper do not share a secret');
}

/** The value of an HTTP header between the servers: the protocol's number, the fields and the time, and their tag. */
export function signHeader(secret: string, label: string, fields: Uint8Array[], time: number): string {
  const signed = concat([littleEndian(PROTOCOL_VERSION, PROTOCOL_BYTES), ...fields, littleEndian(time, TIME_BYTES)]);
  return Buffer.concat([signed, tagOf(secret, label, signed)]).toString('base64url');
}

/** Checks who signed a header, and that they speak this protocol. `checkFresh` checks its time. */
export function openHeader(
  secret: string,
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
