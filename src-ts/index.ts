/**
 * The receiver: fetches records from a table without the servers learning which. It runs in every JavaScript runtime.
 * @module helix-ot
 */

export type { Backend } from './kernels/kernels.js';
export { trustAgain } from './lookup/distrust.js';
export type * from './lookup/types.js';
export { connect } from './receiver/connect.js';
export { OtError, type OtErrorCode, type Party } from './util/errors.js';

/** A `decode` for records of UTF-8 text. */
export const text = (record: Uint8Array): string => new TextDecoder('utf-8', { ignoreBOM: true }).decode(record);

/** A `decode` for records of JSON. A failure does not quote the record, as `JSON.parse` would. */
export function json<T = unknown>(record: Uint8Array): T {
  try {
    return JSON.parse(text(record));
  } catch {
    throw new SyntaxError('the record is not JSON');
  }
}
