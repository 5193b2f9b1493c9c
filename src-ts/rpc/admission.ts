// Asking the operator before a request is served, and telling them how it ended.
import { checkInteger } from '../util/arguments.js';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { Scope } from '../util/scope.js';
import type { Authorize, DeckRequest, QuotaState, Settle } from './authorize.js';
import type { Client } from './host.js';

/** How long a refusal waits for its refund, so that a receiver that tries again at once finds its quota whole. */
const SETTLE_MS = 2000;

export interface Admitted {
  identity: string;
  /** Call this just before handing the socket anything that the receiver has paid for. */
  markDelivered(): void;
}

/**
 * Runs `work` if the operator admits the request, which is then settled exactly once. The wait for `authorize` ends
 * with the scope, or at the server's timeout. Without an `id`, the request gets a random one.
 */
export type Admit = <T>(
  scope: Scope,
  request: Omit<DeckRequest, 'id'> & { id?: string },
  client: Pick<Client, 'address'> & Partial<Pick<Client, 'notify'>>,
  work: (admitted: Admitted) => Promise<T>,
) => Promise<T>;

/** @param warn Hears only the name of what the operator's functions throw, since its message may quote a token. */
export function admissionOf(
  authorize: Authorize | undefined,
  settle: Settle | undefined,
  timeoutMs: number,
  warn: (fields: { thrown?: string; reason?: string }, message: string) => void,
): Admit {
  for (const [name, given] of Object.entries({ authorize, settle })) {
    if (given !== undefined && typeof given !== 'function') throw new TypeError(`${name} must be a function`);
  }

  return async (scope, given, { address, notify }, work) => {
    if (!authorize && !settle) return work({ identity: address, markDelivered() {} });
    const request = { ...given, id: given.id ?? toHex(randomBytes(16)) };
    const { id, table, rows } = request;
    // The request may be paid for by now, so a bad report must not refuse it.
    const reportQuota = (state: QuotaState): void => {
      try {
        checkInteger('remaining', state?.remaining, 0, Number.MAX_SAFE_INTEGER);
        if (!(state.renewsAt?.getTime?.() >= 0)) throw new TypeError('renewsAt must be a Date');
        const quota = { type: 'quota', remaining: state.remaining, renewsAt: state.renewsAt.getTime() };
        notify?.(quota);
      } catch (error) {
        warn({ reason: (error as Error).message }, 'a quota could not be reported');
      }
    };

    const identify = async (): Promise<string> => {
      try {
        const identity = authorize ? await authorize(request, { address }, reportQuota) : address;
        if (typeof identity === 'string' && identity !== '') return identity;
      } catch (error) {
        if (error instanceof OtError) throw error;
        warn({ thrown: (error as Error | undefined)?.name }, 'authorize threw, so the request was refused');
      }
      throw new OtError('UNAUTHORIZED', 'the request was refused');
    };
    const finish = async (identity: string, delivered: boolean): Promise<void> => {
      try {
        await settle?.({ id, identity, table, rows, delivered });
      } catch (error) {
        warn({ thrown: (error as Error | undefined)?.name }, 'settle threw');
      }
    };

    const asking = identify();
    const tooSlow = (): OtError => new OtError('TIMEOUT', 'the request could not be authorized in time');
    const identity = await scope.raceFor(asking, timeoutMs, tooSlow).catch((error) => {
      // The operator may yet admit, and charge, a request that nobody waits for any more.
      asking.then((late) => finish(late, false)).catch(() => {});
      throw error;
    });
    let delivered = false;
    try {
      return await work({
        identity,
        markDelivered() {
          delivered = true;
        },
      });
    } finally {
      const settling = finish(identity, delivered);
      if (!delivered) await new Scope().raceFor(settling, SETTLE_MS, () => {}).catch(() => {});
    }
  };
}
