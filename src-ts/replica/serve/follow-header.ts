// The Helix-Follow header, by which a helper shows a sender that it holds their secret.
import { checkFresh, openHeader, type Secret, signHeader } from '../../server/secret.js';

export const FOLLOW_HEADER = 'helix-follow';
const LABEL = 'replica1/follow';

export const signFollow = (secret: Secret, time: number): string => signHeader(secret, LABEL, [], time);

export function checkFollow(secret: Secret, header: unknown): void {
  checkFresh(openHeader(secret, LABEL, header, 'sender').time);
}
