/** Why a call failed. docs/reference/errors.md says what to do about each. */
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

export interface OtErrorOptions extends ErrorOptions {
  /** Where the code alone does not settle it. */
  retryable?: boolean;
  retryAfterMs?: number;
}

const TRANSIENT: readonly OtErrorCode[] = ['UNREACHABLE', 'TIMEOUT', 'CLOSED', 'BUSY', 'TABLE_CHANGED'];

/** A server can cause these for chosen records, so a retry could tell it which was wanted. */
const UNSAFE_TO_RETRY: readonly OtErrorCode[] = ['INTEGRITY', 'BAD_TABLE', 'PEER_CHEATED'];

/**
 * Every failure except a bad argument, which is a `TypeError` or `RangeError`, and an abort, which throws the
 * signal's reason. Its message never holds a secret, an index or a key.
 */
export class OtError extends Error {
  override readonly name = 'OtError';
  readonly code: OtErrorCode;
  /** Whose link or answer failed, where that is known. */
  readonly party?: Party;
  /** Whether trying again is both safe and of use. Never true for `INTEGRITY` or `BAD_TABLE`. */
  readonly retryable: boolean;
  /** How long to wait before trying again, where the server has said. */
  readonly retryAfterMs?: number;

  constructor(code: OtErrorCode, message: string, party?: Party, options?: OtErrorOptions) {
    super(message, options);
    this.code = code;
    this.party = party;
    this.retryAfterMs = options?.retryAfterMs;
    // A two-party protocol keeps no state after a failure, so its call cannot be tried again.
    const transient = (TRANSIENT.includes(code) && party !== 'peer') || this.retryAfterMs !== undefined;
    this.retryable = !UNSAFE_TO_RETRY.includes(code) && (options?.retryable ?? transient);
  }
}
