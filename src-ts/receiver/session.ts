import type { Answer, Query, RecordSource } from '../lookup/method.js';
import type { BatchOptions, RecordBytes, TableInfo } from '../lookup/types.js';
import { OtError } from '../util/errors.js';
import type { Scope } from '../util/scope.js';
import { LookupCalls } from './lookups.js';

/** Counts a session's lookups, and ends it once they are spent and answered. */
export class LookupSession<T> extends LookupCalls<T> {
  readonly #scope: Scope;
  readonly #source: RecordSource;
  #remaining: number;
  #unanswered = 0;
  #ending: unknown;

  constructor(decode: (record: RecordBytes) => T, scope: Scope, source: RecordSource & { lookups: number }) {
    super(decode);
    this.#scope = scope;
    this.#source = source;
    this.#remaining = source.lookups;
    this.meant = source.info.version;
    scope.defer((reason) => {
      // Whatever ended the session, a later call finds it closed, and trying that call again is of no use.
      const { code, message, party } = reason as OtError;
      const closed = new OtError('CLOSED', `this session has ended: ${message}`, party, { retryable: false });
      this.#ending = code === 'TIMEOUT' || code === 'CLOSED' ? closed : reason;
    });
  }

  get info(): TableInfo {
    return { ...this.#source.info };
  }

  get remaining(): number {
    return this.#scope.ended ? 0 : this.#remaining;
  }

  async close(): Promise<void> {
    this.#scope.end(new OtError('CLOSED', 'it was closed', undefined, { retryable: false }));
  }

  protected source(): RecordSource {
    if (this.#scope.ended) throw this.#ending;
    return { info: this.#source.info, check: this.#check, fetch: this.#fetch };
  }

  #check = (query: Query, options: BatchOptions): void => {
    if (query.padded > this.#remaining) {
      throw new OtError('ALLOWANCE', `this session has ${this.#remaining} lookups left, which is too few`);
    }
    this.#source.check(query, options);
  };

  #fetch = async (query: Query, options: BatchOptions): Promise<Answer> => {
    const answered = (): void => {
      if (--this.#unanswered > 0 || this.#remaining > 0) return;
      this.#scope.end(new OtError('ALLOWANCE', 'this session has no lookups left'));
    };
    this.#remaining -= query.padded;
    this.#unanswered++;
    try {
      const { arrival, record, close } = await this.#source.fetch(query, options);
      return { arrival, record, close: () => close(answered) };
    } catch (error) {
      answered();
      throw error;
    }
  };
}
