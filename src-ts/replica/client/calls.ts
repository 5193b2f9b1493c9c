// The receiver's end of one call to a server. Nothing here tries again: that is left to look-up.ts.
import type { LookupCall, Message } from '../../lookup/wire.js';
import { Refusal } from '../../rpc/messages.js';
import type { Remote } from '../../rpc/remote.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { VersionGone } from './steps.js';

/** A request's first bytes travel in the message that opens it, so that a small one is a single frame. */
const OPENING_BYTES = 2 ** 15;

export const isLostLink = (error: unknown): boolean =>
  error instanceof OtError && error.code === 'CLOSED' && error.party !== undefined;

/** Opens a call. If the attempt ends before the call does, the server is told to drop it. */
export async function openCall(server: Remote<Message>, attempt: Scope): Promise<LookupCall> {
  const link = await attempt.race(server.link());
  attempt.check();
  const call = link.open();
  server.watch(link, call.scope);
  // A server that is shutting down says `CLOSED` on a link that still stands.
  call.scope.defer((reason) => isLostLink(reason) && (reason as OtError).party === link.party && link.retire());
  call.scope.defer(
    attempt.defer((reason) => {
      call.send({ type: 'release' });
      call.scope.end(reason ?? new OtError('CLOSED', 'the call was given up'));
    }),
  );
  return call;
}

/** Does some work on a call. A server says `TABLE_CHANGED` of a version that it does not serve. */
export async function onCall<T>(call: LookupCall, work: (call: LookupCall) => Promise<T>): Promise<T> {
  try {
    return await work(call);
  } catch (error) {
    throw error instanceof Refusal && error.code === 'TABLE_CHANGED' ? new VersionGone(error.party) : error;
  }
}

/** One whole call. */
export async function ask<T>(server: Remote<Message>, attempt: Scope, work: (call: LookupCall) => Promise<T>) {
  const call = await openCall(server, attempt);
  return onCall(call, work).finally(call.scope.end);
}

/** Sends a request with its bytes, and reads an answer of a known length, into `room` if that is given. */
export async function exchange(
  call: LookupCall,
  request: Message<'unlock' | 'fetch'>,
  answerLength: number,
  room?: Uint8Array,
): Promise<Uint8Array> {
  call.expectedBytes += answerLength;
  call.send({ ...request, bytes: request.bytes.subarray(0, OPENING_BYTES) });
  if (request.bytes.length > OPENING_BYTES) await call.write(request.bytes.subarray(OPENING_BYTES));
  return call.read(answerLength, room?.subarray(0, answerLength));
}
