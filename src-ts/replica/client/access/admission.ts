// The request by which the sender admits a call, and charges for it.
import type { Connection } from '../../../lookup/method.js';
import { PASS_BYTES } from '../../../lookup/wire.js';
import { fromHex } from '../../../util/bytes.js';
import type { Scope } from '../../../util/scope.js';
import { exchange, onCall, openCall } from '../calls.js';
import type { Admission, Retrieval, Table } from '../steps.js';

export interface Request {
  table: Table;
  /** The lookups, fillers included. */
  count: number;
  blinded: Uint8Array;
  /** The length of the sender's evaluation of them, with its proof. */
  evaluationBytes: number;
}

/** Resolves with the evaluation, and with what the retrieval needs to go on. */
export async function admit(
  connection: Connection,
  needs: Retrieval['needs'],
  attempt: Scope,
  { table, count, blinded, evaluationBytes }: Request,
): Promise<{ evaluation: Uint8Array; admission: Admission }> {
  const token = await connection.token(attempt);
  const call = await openCall(connection.sender, attempt);
  const names = { version: fromHex(table.info.version), publicKey: table.manifest.publicKey };
  const request = { type: 'unlock', ...names, route: connection.route, count, token, bytes: blinded } as const;
  if (needs === 'call') {
    // The retrieval's answer follows on this call, at once. The call's window bounds what can pile up unread.
    call.expectedBytes = Infinity;
    return { evaluation: await onCall(call, () => exchange(call, request, evaluationBytes)), admission: { call } };
  }
  const length = evaluationBytes + (needs === 'pass' ? PASS_BYTES : 0);
  const answer = await onCall(call, () => exchange(call, request, length)).finally(call.scope.end);
  return { evaluation: answer.subarray(0, evaluationBytes), admission: { pass: answer.slice(evaluationBytes) } };
}
