// A ready `authorize`: who a receiver is, and how many rows they may have.
import type { Logger } from 'pino';
import type { Authorize } from '../../lookup/deck/sender.js';
import { OtError } from '../../util/errors.js';
import type { JwtOptions } from './jwt.js';
import { Outage } from './outage.js';
import type { QuotaOptions } from './quota.js';

export type { JwtOptions, QuotaOptions };

export interface PolicyOptions {
  /** Requires a bearer token, whose subject is the identity. Without it, an identity is an address, or an IPv6 /64. */
  jwt?: JwtOptions;
  /** Caps each identity's rows over time, in all tables together. */
  quota?: QuotaOptions;
  /** Hears why Redis or the JWKS is unavailable. Receivers get only `BUSY`. */
  logger?: Logger;
}

export interface Policy {
  /** For `startSender`. It refuses with `UNAUTHORIZED`, `ALLOWANCE` or `BUSY`, and charges only what it admits. */
  authorize: Authorize;
  /** Closes the link to Redis, if there is one. */
  close(): Promise<void>;
}

/**
 * Makes an `authorize` from JWT bearer tokens, a quota, or both.
 * @example
 * const { authorize } = await createPolicy({
 *   jwt: { jwks: 'https://id.example/jwks', algorithms: ['RS256'], issuer: 'https://id.example', audience: 'words' },
 *   quota: { rows: 3000, seconds: 86_400 },
 * });
 * @throws {@link OtError} `UNREACHABLE` if Redis is named and does not answer.
 */
export async function createPolicy({ jwt, quota, logger }: PolicyOptions): Promise<Policy> {
  if (!jwt && !quota) throw new TypeError('a policy needs jwt, quota or both');
  const subjectOf = jwt && (await (await import('./jwt.js')).verifierOf(jwt));
  const ledger = quota && (await (await import('./quota.js')).openQuota(quota));
  return {
    async authorize({ token, rows }, { address }) {
      try {
        const identity = subjectOf ? `subject ${await subjectOf(token)}` : `address ${address}`;
        await ledger?.charge(identity, rows);
        return identity;
      } catch (error) {
        if (!(error instanceof Outage)) throw error;
        logger?.error({ reason: error.message }, 'a request could not be judged, so it was refused');
        throw new OtError('BUSY', 'requests cannot be authorized just now');
      }
    },
    close: async () => ledger?.close(),
  };
}
