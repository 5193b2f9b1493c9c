// The Helix-Deck header, in which the sender signs its offer of a deck.
import { openHeader, type Secret, signHeader } from '../../server/secret.js';
import { littleEndian } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Offer } from '../format/offer.js';

export const OFFER_HEADER = 'helix-deck';
const LABEL = 'lookup1/offer';
const OFFER_BYTES = 65;

export function signOffer(secret: Secret, offer: Offer, time: number): string {
  const sizes = [offer.rows, offer.rowBytes, offer.allowance, offer.lifetimeMs].map((size) => littleEndian(size, 4));
  return signHeader(secret, LABEL, [offer.id, offer.route, ...sizes, Uint8Array.of(Number(offer.session))], time);
}

/** Checks who signed a header, but not its time. */
export function verifyOffer(secret: Secret, header: unknown): { offer: Offer; time: number } {
  const { fields, time } = openHeader(secret, LABEL, header, 'helper');
  if (fields.length !== OFFER_BYTES) throw new OtError('BAD_MESSAGE', 'the offer is malformed', 'sender');
  const [id, route] = [fields.subarray(0, 32), fields.subarray(32, 48)];
  const [rows, rowBytes, allowance, lifetimeMs] = [48, 52, 56, 60].map((at) => fields.readUInt32LE(at));
  return { offer: { id, route, rows, rowBytes, allowance, lifetimeMs, session: fields[64] === 1 }, time };
}
