// The built-in `authorize` and `settle`: a token says who a receiver is, and a quota how many rows they may have.
import type { Logger } from 'pino';
import type { Authorize, QuotaState, Settle } from '../../rpc/authorize.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { loggerOf } from '../log.js';
import type { JwtOptions } from './jwt.js';
import { Outage } from './outage.js';
import { Quota, type QuotaOptions, type QuotaRequest } from './quota.js';

export type { JwtOptions, QuotaOptions };

export interface PolicyOptions {
  /** Requires a bearer token, whose subject is the identity. Without it, an identity is an address, or an IPv6 /64. */
  jwt?: JwtOptions;
  /** Caps each identity's rows over time, in all tables together. */
  quota?: QuotaOptions;
  /** Hears why a store or the JWKS is unavailable, since receivers get only `BUSY`. By default, standard error. */
  logger?: Logger;
}

export interface Policy {
  /** For `startSender`. It refuses with `UNAUTHORIZED`, `ALLOWANCE` or `BUSY`, and charges only what it admits. */
  authorize: (
    request: QuotaRequest,
    client: { address: string },
    reportQuota?: (quota: QuotaState) => void,
  ) => ReturnType<Authorize>;
  /**
   * For `startSender`. It refunds a request that delivered nothing. A sender that is given `authorize` itself and no
   * `settle` calls this anyway, so pass it on only if you wrap either.
   */
  settle: Settle;
  /** Reads the JWT keys again, under new settings if they are given. If it rejects, nothing has changed. */
  reload(jwt?: JwtOptions): Promise<void>;
  /** Lets go of the quota's file, or of Redis. */
  close(): Promise<void>;
}

const HIDDEN = { enumerable: false };

const verifierOf = async (jwt: JwtOptions | undefined) =>
  jwt === undefined ? undefined : (await import('./jwt.js')).verifierOf(jwt);

const settles = new WeakMap<Authorize, Settle>();

/** @internal The `settle` that belongs to a built-in `authorize`, for a sender that was given only that. */
export const settleOf = (authorize: Authorize | undefined): Settle | undefined => authorize && settles.get(authorize);

/**
 * Makes an `authorize` from JWT bearer tokens, a quota, or both.
 * @example
 * const { authorize } = await createPolicy({
 *   jwt: { jwks: 'https://id.example/jwks', algorithms: ['RS256'], issuer: 'https://id.example', audience: 'words' },
 *   quota: { rows: 3000, seconds: 86_400 },
 * });
 * @throws {@link OtError} `UNREACHABLE` if Redis is named and does not answer.
 */
export async function createPolicy(options: PolicyOptions): Promise<Policy> {
  checkOptions('createPolicy', options, 'jwt quota logger');
  checkOptions('quota', options?.quota, 'rows seconds redisUrl file');
  if (!options?.jwt && !options?.quota) throw new TypeError('a policy needs jwt, quota or both');
  const logger = loggerOf(options.logger, 'sender');
  let { jwt } = options;
  let subjectOf = await verifierOf(jwt);
  const quota = options.quota && (await Quota.open(options.quota));

  const authorize: Policy['authorize'] = async (request, { address }, reportQuota) => {
    try {
      const identity = subjectOf ? `subject ${await subjectOf(request.token)}` : `address ${address}`;
      await quota?.charge(identity, request, (state) => {
        try {
          reportQuota?.(state);
        } catch (error) {
          logger.warn({ reason: `${error}` }, 'a quota could not be reported');
        }
      });
      return identity;
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      logger.error({ reason: error.message }, 'a request could not be judged, so it was refused');
      throw new OtError('BUSY', 'requests cannot be authorized just now');
    }
  };
  const settle: Settle = async (outcome) => {
    try {
      await quota?.settle(outcome);
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      logger.error({ reason: error.message }, 'a request delivered nothing, but its refund must wait');
    }
  };
  settles.set(authorize, settle);
  const reload: Policy['reload'] = async (next = jwt) => {
    if (next && !jwt) throw new TypeError('this policy was made without jwt');
    subjectOf = await verifierOf(next);
    jwt = next;
  };
  const close: Policy['close'] = async () => quota?.close();
  // The last two are not enumerable, so that a policy can be spread into a sender's options.
  return Object.defineProperties({ authorize, settle, reload, close }, { reload: HIDDEN, close: HIDDEN });
}
