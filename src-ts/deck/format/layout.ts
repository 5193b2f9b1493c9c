// How a table's records lie in its rows: all that a receiver needs to know about it, and so all that is announced.

export const VERSION_BYTES = 16;
export const SALT_BYTES = 16;
/** A record's length, little-endian, comes before it in its row. */
export const LENGTH_BYTES = 4;
/** In a keyed table, zero bytes come before the length. They tell a key that is present from one that is not. */
export const CHECK_BYTES = 16;

/**
 * - `rows`: each row is a record.
 * - `records`: each row is a length, a record and zero padding.
 * - `keyed`: three rows XOR to a masked record.
 */
export const FORMS = ['rows', 'records', 'keyed'] as const;

export interface TableLayout {
  form: (typeof FORMS)[number];
  /** Random, drawn when the table is built. A hash of the contents would let a receiver test guesses. */
  version: Uint8Array;
  /** Public and random in a keyed table, else zero. */
  salt: Uint8Array;
  /** Whether string keys are compared without regard to case. */
  ignoreCase: boolean;
  /** Records. Only in a keyed table does it differ from `rows`. */
  count: number;
  rows: number;
  rowBytes: number;
}

/** What a row holds besides its record and padding. */
export const overheadOf = (form: TableLayout['form']): number =>
  form === 'rows' ? 0 : LENGTH_BYTES + (form === 'keyed' ? CHECK_BYTES : 0);

/** The rows that `count` records take. Keys need 23% more than one each, in three equal segments, to peel. */
export const rowsFor = (form: TableLayout['form'], count: number): number =>
  form === 'keyed' ? 3 * Math.ceil((Math.floor((123 * count) / 100) + 32) / 3) : count;
