// The limits on input that hold however a table is served.
import { OtError } from '../util/errors.js';

/** A method may allow a little less, to leave room for its own framing. */
export const MAX_RECORD_BYTES = 2 ** 20;
/** Entries with keys, before duplicates are settled. The hash table that finds duplicates can index no more. */
export const MAX_ENTRIES = 2 ** 28;

/** A number as messages show it. */
export const figure = (value: number): string => value.toLocaleString('en-US');

export const tooLong = (what: string, most: number): OtError =>
  new OtError('LIMIT', `${what} is longer than the limit of ${figure(most)} bytes`);

/** `what` names the key or record for the message, and is called only if it is too long. */
export function checkLength(length: number, most: number, what: () => string): void {
  if (length > most) throw tooLong(what(), most);
}
