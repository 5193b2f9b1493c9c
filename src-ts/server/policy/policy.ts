// The built-in `authorize` and `settle`: a token says who a receiver is, and a quota how many rows they may have.
import type { Logger } from 'pino';
import type { Authorize, QuotaState, Settle } from '../../rpc/authorize.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import type { JwtOptions } from './jwt.js';
import { Outage } from './outage.js';
import { Quota, type QuotaOptions, type QuotaRequest } from './quota.js';

export type { JwtOptions, QuotaOptions };

export interface PolicyOptions {
  /** Requires a bearer token, whose subject is the identity. Without it, an identity is an address, or an IPv6 /64. */
  jwt?: JwtOptions;
  /** Caps each identity's rows over time, in all tables together. */
  quota?: QuotaOptions;
  /** Logs why Redis or the JWKS is unavailable. Receivers get only `BUSY`. */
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
  /** Closes the link to Redis, if there is one. */
  close(): Promise<void>;
}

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
  const { jwt, logger } = options;
  checkOptions('createPolicy', options, 'jwt quota logger');
  checkOptions('jwt', jwt, 'secret publicKeyFile jwks issuer audience algorithms');
  checkOptions('quota', options.quota, 'rows seconds redisUrl');
  if (!jwt && !options.quota) throw new TypeError('a policy needs jwt, quota or both');
  const subjectOf = jwt && (await (await import('./jwt.js')).verifierOf(jwt));
  const quota = options.quota && (await Quota.open(options.quota));

  const authorize: Policy['authorize'] = async (request, { address }, reportQuota) => {
    try {
      const identity = subjectOf ? `subject ${await subjectOf(request.token)}` : `address ${address}`;
      await quota?.charge(identity, request, reportQuota);
      return identity;
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      logger?.error({ reason: error.message }, 'a request could not be judged, so it was refused');
      throw new OtError('BUSY', 'requests cannot be authorized just now');
    }
  };
  const settle: Settle = async (outcome) => {
    try {
      await quota?.settle(outcome);
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      logger?.error({ reason: error.message }, 'a request that delivered nothing could not be refunded');
    }
  };
  settles.set(authorize, settle);
  return { authorize, settle, close: async () => quota?.close() };
}
