// The sender's flags that say who may ask, and how much.
import type { Command } from 'commander';
import type { Logger } from 'pino';
import type { ServerOptions } from '../server/options.js';
import { createPolicy, type JwtOptions, type Policy, type QuotaOptions } from '../server/policy/policy.js';
import { UsageError } from './failure.js';
import { readSecret } from './secrets.js';
import { repeatable } from './server-options.js';
import { COUNT, measured, PERIOD } from './units.js';

const DEFAULT_PERIOD_MS = 3_600_000;

export interface PolicyFlags {
  jwtSecretFile?: string;
  jwtPublicKey?: string;
  jwks?: string;
  jwtIssuer?: string;
  jwtAudience?: string;
  jwtAlgorithm?: string[];
  quota?: number;
  quotaPeriod?: number;
  redisUrlFile?: string;
  allowance: number;
}

export function addPolicyOptions(command: Command): Command {
  return command
    .optionsGroup('Who may ask, and how much:')
    .option('--jwt-secret-file <file>', 'require JWTs signed with this secret (or HELIX_OT_JWT_SECRET)')
    .option('--jwt-public-key <file>', 'or signed for this PEM public key')
    .option('--jwks <url-or-file>', 'or for a key of this set')
    .option('--jwt-issuer <iss>', 'the issuer that a token must name')
    .option('--jwt-audience <aud>', 'the audience that a token must name')
    .option('--jwt-algorithm <alg>', 'such as RS256; may be repeated (default with a secret: HS256)', repeatable)
    .addOption(measured('--quota', COUNT, "rows in each period for a token's subject, or else for an address"))
    .addOption(measured('--quota-period', PERIOD, 'how often the quota renews, such as 30d (default: 1h)'))
    .option('--redis-url-file <file>', 'share the quota through the Redis at this URL (or HELIX_OT_REDIS_URL)');
}

/** Any one of these settings turns tokens on, so that an incomplete set is an error and never admits everyone. */
async function jwtOf(flags: PolicyFlags, helperSecret: ServerOptions['secret']): Promise<JwtOptions | undefined> {
  const secret = await readSecret(flags.jwtSecretFile, 'HELIX_OT_JWT_SECRET');
  if (secret !== undefined && [helperSecret].flat().includes(secret)) {
    throw new UsageError('the JWT secret must not be the one shared with the helper, which could then get the table');
  }
  const { jwtPublicKey: publicKeyFile, jwks, jwtIssuer: issuer, jwtAudience: audience, jwtAlgorithm } = flags;
  const jwt = { secret, publicKeyFile, jwks, issuer, audience, algorithms: jwtAlgorithm };
  if (Object.values(jwt).every((setting) => setting === undefined)) return undefined;
  if (!issuer || !audience) throw new UsageError('JWTs need --jwt-issuer and --jwt-audience');
  return { ...jwt, issuer, audience };
}

async function quotaOf({ quota: rows, quotaPeriod, redisUrlFile }: PolicyFlags): Promise<QuotaOptions | undefined> {
  const redisUrl = await readSecret(redisUrlFile, 'HELIX_OT_REDIS_URL');
  if (rows !== undefined) return { rows, seconds: Math.ceil((quotaPeriod ?? DEFAULT_PERIOD_MS) / 1000), redisUrl };
  if ((quotaPeriod ?? redisUrl) !== undefined) throw new UsageError('--quota-period and a Redis URL need --quota');
  return undefined;
}

export async function policyOf(
  flags: PolicyFlags,
  helperSecret: ServerOptions['secret'],
  logger: Logger,
): Promise<Policy | undefined> {
  const [jwt, quota] = [await jwtOf(flags, helperSecret), await quotaOf(flags)];
  if (quota && quota.rows < flags.allowance) {
    logger.warn('--quota is below --allowance, which is what batches, sessions and lookups by key ask for by default');
  }
  return jwt || quota ? createPolicy({ jwt, quota, logger }) : undefined;
}
