/** Why a call failed. docs/errors.md says what to do about each. */
export type OtErrorCode =
  | 'UNREACHABLE'
  | 'TIMEOUT'
  | 'CLOSED'
  | 'UNAUTHORIZED'
  | 'ALLOWANCE'
  | 'BUSY'
  | 'LIMIT'
  | 'NOT_FOUND'
  | 'TABLE_CHANGED'
  | 'INTEGRITY'
  | 'VERSION'
  | 'BAD_MESSAGE'
  | 'BAD_TABLE'
  | 'PEER_CHEATED'
  | 'UNSUPPORTED';

/** The other end of a link: a lookup's sender or helper, or the peer of a two-party protocol. */
export type Party = 'sender' | 'helper' | 'peer';

/**
 * Every failure except a bad argument, which is a `TypeError` or `RangeError`, and an abort, which throws the
 * signal's reason. Its message never holds a secret, an index or a key.
 */
export class OtError extends Error {
  override readonly name = 'OtError';
  readonly code: OtErrorCode;
  /** Whose link or answer failed, where that is known. */
  readonly party?: Party;

  constructor(code: OtErrorCode, message: string, party?: Party, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.party = party;
  }
}
