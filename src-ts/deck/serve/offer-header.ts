// The Helix-Deck header: an offer and its time, under HMAC-SHA-256 with the secret that the two servers share.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { PROTOCOL_VERSION } from '../../rpc/messages.js';
import { concat, littleEndian } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Offer } from '../format/offer.js';

export const OFFER_HEADER = 'helix-deck';

/** A header is good for this long either side of its time, which also covers the two servers' clocks. */
export const OFFER_WINDOW_MS = 60_000;

const BODY_BYTES = 77;
const MAC_BYTES = 32;

const macOf = (secret: string, body: Uint8Array): Buffer =>
  createHmac('sha256', secret).update('lookup1/offer').update(body).digest();

export function signOffer(secret: string, offer: Offer, time: number): string {
  const body = concat([
    littleEndian(PROTOCOL_VERSION, 4),
    offer.id,
    offer.route,
    ...[offer.rows, offer.rowBytes, offer.allowance, offer.lifetimeMs].map((value) => littleEndian(value, 4)),
    Uint8Array.of(Number(offer.session)),
    littleEndian(time, 8),
  ]);
  return Buffer.concat([body, macOf(secret, body)]).toString('base64url');
}

/** Checks who signed a header. `checkFresh` checks its time. */
export function verifyOffer(secret: string, header: unknown): { offer: Offer; time: number } {
  const bytes = Buffer.from(typeof header === 'string' ? header : '', 'base64url');
  const [body, mac] = [bytes.subarray(0, -MAC_BYTES), bytes.subarray(-MAC_BYTES)];
  if (body.length < 4 || !timingSafeEqual(mac, macOf(secret, body))) {
    throw new OtError('UNAUTHORIZED', 'the sender and the helper do not share a secret');
  }
  if (body.readUInt32LE(0) !== PROTOCOL_VERSION || body.length !== BODY_BYTES) {
    throw new OtError('VERSION', `the helper speaks protocol version ${PROTOCOL_VERSION}, and the sender another`);
  }
  const time = Number(body.readBigUInt64LE(69));
  const [rows, rowBytes, allowance, lifetimeMs] = [52, 56, 60, 64].map((at) => body.readUInt32LE(at));
  const [id, route] = [body.subarray(4, 36), body.subarray(36, 52)];
  const offer = { id, route, rows, rowBytes, allowance, lifetimeMs, session: body[68] === 1 };
  return { offer, time };
}

export function checkFresh(time: number, now: number): void {
  if (Math.abs(now - time) <= OFFER_WINDOW_MS) return;
  throw new OtError('UNAUTHORIZED', "the offer has expired, or the two servers' clocks are over a minute apart");
}
