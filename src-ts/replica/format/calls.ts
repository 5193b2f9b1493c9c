// What both ends of a replica's calls must agree on. docs/spec/replicas.md describes the messages.

import type { LookupCall, Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { answerBytes, type Mode, type Shape, shareBytes } from './shape.js';

export const PASS_BYTES = 76;
/** A receiver has at most this many lookup calls under way. A server allows more, since aborted ones may linger. */
export const CALLS_AT_ONCE = 16;
/** A pass pays for each lookup to be fetched this often from each server, which covers retries. */
export const FETCHES_PER_UNLOCK = 3;

/** A request's first bytes travel in the message that opens it, so that a small one is a single frame. */
const OPENING_BYTES = 2 ** 15;
const MAX_FETCH_LOOKUPS = 128;
const FETCH_BYTES = 2 ** 22;

export const lookupBytes = (shape: Shape, mode: Mode): number => shareBytes(shape, mode) + answerBytes(shape);

/** A large call is fetched in slices of this many lookups, so that a server holds few answers for one receiver. */
export const lookupsPerFetch = (shape: Shape, mode: Mode): number =>
  Math.max(1, Math.min(MAX_FETCH_LOOKUPS, Math.floor(FETCH_BYTES / lookupBytes(shape, mode))));

/** Runs the receiver's side of one call. If the scope ends first, the server is told to drop it. */
export async function withCall<T>(
  link: Link<Message>,
  scope: Scope,
  work: (call: LookupCall) => Promise<T>,
): Promise<T> {
  scope.check();
  const call = link.open();
  const stopWatching = scope.defer((reason) => {
    call.send({ type: 'release' });
    call.scope.end(reason);
  });
  try {
    return await work(call);
  } finally {
    stopWatching();
    call.scope.end();
  }
}

/** Sends a request with its bytes, and reads an answer of a known length. */
export function exchange(
  link: Link<Message>,
  scope: Scope,
  request: Message<'unlock' | 'fetch'>,
  answerLength: number,
): Promise<Uint8Array> {
  return withCall(link, scope, async (call) => {
    call.expectedBytes = answerLength;
    call.send({ ...request, bytes: request.bytes.subarray(0, OPENING_BYTES) });
    if (request.bytes.length > OPENING_BYTES) await call.write(request.bytes.subarray(OPENING_BYTES));
    return call.read(answerLength);
  });
}

/**
 * The server's side, before it checks a request. The request's bytes follow it at once, so without this the ones that
 * arrive ahead of a refusal would count as unasked for, and close the link. The call's window still bounds them.
 */
export function expectRequest(call: LookupCall): void {
  call.expectedBytes = Infinity;
}

/** The server's side: all of a request's bytes. Call this before any other wait, so that no more than those can come. */
export async function requestBytes(call: LookupCall, first: Uint8Array, length: number): Promise<Uint8Array> {
  if (first.length > length) throw new OtError('BAD_MESSAGE', 'the request has more bytes than its count allows');
  call.expectedBytes = length - first.length;
  return concat([first, await call.read(call.expectedBytes)]);
}

/** Whether a server has said that it no longer serves the version, or the key, that a request named. */
export const isVersionGone = (error: unknown): error is OtError =>
  error instanceof OtError && error.code === 'NOT_FOUND';

export const bytesOfVersion = (hex: string): Uint8Array =>
  Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
