// The server's end of a replica's calls.
import type { LookupCall } from '../../lookup/wire.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';

/** Far more than a receiver keeps open, since calls that it has aborted may still be counted. */
export const CALLS_PER_LINK = 128;

export const versionGone = (): OtError => new OtError('TABLE_CHANGED', 'that version of the table is not served');

/**
 * Call this before a request is checked. The request's bytes follow it at once, so without this the ones that arrive
 * ahead of a refusal would count as unasked for, and close the link. The call's window still bounds them.
 */
export function expectRequest(call: LookupCall): void {
  call.expectedBytes = Infinity;
}

/**
 * All of a request's bytes. Call this before any other wait, so that no more than those can come.
 * @param following How many more the call may carry after them.
 */
export async function requestBytes(call: LookupCall, first: Uint8Array, length: number, following = 0) {
  if (first.length > length) throw new OtError('BAD_MESSAGE', 'the request has more bytes than its count allows');
  call.expectedBytes = length - first.length + following;
  return concat([first, await call.read(length - first.length)]);
}
