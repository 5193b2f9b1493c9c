// The Helix-Follow header, by which a helper shows a sender that it holds their secret: a time, and its HMAC.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { OtError } from '../../util/errors.js';

export const FOLLOW_HEADER = 'helix-follow';
const WINDOW_MS = 60_000;

export const signFollow = (secret: string, time: number): string =>
  `${time}.${createHmac('sha256', secret).update(`replica1/follow ${time}`).digest('hex')}`;

export function checkFollow(secret: string, header: unknown): void {
  const time = Number.parseInt(`${header}`, 10);
  const [given, due] = [`${header}`, signFollow(secret, time)].map((text) => Buffer.from(text));
  if (given.length !== due.length || !timingSafeEqual(given, due)) {
    throw new OtError('UNAUTHORIZED', 'the sender and the helper do not share a secret');
  }
  if (!(Math.abs(Date.now() - time) <= WINDOW_MS)) {
    throw new OtError('UNAUTHORIZED', "the two servers' clocks are over a minute apart");
  }
}
