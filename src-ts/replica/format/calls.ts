// What both ends of a replica's calls must agree on. docs/spec/replicas.md describes the messages.

import type { RowLayout } from './rows.js';
import { answerBytes, type Mode, type Shape, shareBytes } from './shape.js';

/** A receiver has at most this many lookup calls under way. A server allows more, since aborted ones may linger. */
export const CALLS_AT_ONCE = 16;
/** A pass pays for each lookup to be fetched this often from each server, which covers retries. */
export const FETCHES_PER_UNLOCK = 3;

const MAX_FETCH_LOOKUPS = 128;
const MAX_SLICE_LOOKUPS = 16;
const FETCH_BYTES = 2 ** 22;

export const lookupBytes = (shape: Shape, mode: Mode): number => shareBytes(shape, mode) + answerBytes(shape);

/** What a lookup moves on both links with two servers, in all its rounds. The unlock and the framing add little. */
export function twoServerBytes(shape: Shape, mode: Mode = 'computational'): number {
  const { shelf } = shape;
  return 2 * (lookupBytes(shape, mode) + (shelf ? shelf.stripes * lookupBytes(shelf, mode) : 0));
}

/** A large call is fetched in slices of this many lookups, so that a server holds few answers for one receiver. */
export const lookupsPerFetch = (shape: Shape, mode: Mode): number =>
  Math.max(1, Math.min(MAX_FETCH_LOOKUPS, Math.floor(FETCH_BYTES / lookupBytes(shape, mode))));

/** The same with one server. A pass over the table gains little from more lookups than this. */
export const lookupsPerSlice = ({ requestBytes, bodyBytes }: RowLayout): number =>
  Math.max(1, Math.min(MAX_SLICE_LOOKUPS, Math.floor(FETCH_BYTES / (requestBytes + bodyBytes))));
