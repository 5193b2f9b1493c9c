// The Helix-Follow header, by which a helper shows a sender that it holds their secret.
import { checkFresh, openHeader, signHeader } from '../../server/secret.js';

export const FOLLOW_HEADER = 'helix-follow';
const LABEL = 'replica1/follow';

export const signFollow = (secret: string, time: number): string => signHeader(secret, LABEL, [], time);

export function checkFollow(secret: string, header: unknown): void {
  checkFresh(openHeader(secret, LABEL, header, 'sender').time);
}
