// The sender's flags that say who may ask, and how much.
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import type { ServerOptions } from '../server/options.js';
import { createPolicy, type JwtOptions, type Policy, type QuotaOptions } from '../server/policy/policy.js';
import { OtError } from '../util/errors.js';
import { UsageError } from './failure.js';
import { readSecret, readSecrets } from './secrets.js';
import { refuseIdleFlags, repeatable } from './server-options.js';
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
  quotaFile?: string;
  open?: boolean;
  allowance: number;
  port: number;
}

export function addPolicyOptions(command: Command): Command {
  return refuseIdleFlags(command, { '--quota': '--quota-period --quota-file' })
    .optionsGroup('Who may ask, and how much:')
    .option(
      '--jwt-secret-file <file>',
      'require JWTs signed with a secret on any line of this file (or HELIX_OT_JWT_SECRET)',
    )
    .option('--jwt-public-key <file>', 'or signed for a PEM public key in this file')
    .option('--jwks <url-or-file>', 'or for a key of this set')
    .option('--jwt-issuer <iss>', 'the issuer that a token must name')
    .option('--jwt-audience <aud>', 'the audience that a token must name')
    .option('--jwt-algorithm <alg>', 'such as RS256; may be repeated (default with a secret: HS256)', repeatable)
    .addOption(measured('--quota', COUNT, "rows in each period for a token's subject, or else for an address"))
    .addOption(measured('--quota-period', PERIOD, 'how often the quota renews, such as 30d (default: 1h)'))
    .option(
      '--quota-file <file>',
      'where the counts outlive a restart (default: helix-ot/quota-PORT in XDG_STATE_HOME)',
    )
    .option('--redis-url-file <file>', 'or share them through the Redis or cluster at this URL (or HELIX_OT_REDIS_URL)')
    .option('--open', 'serve anyone off loopback, with no token and no quota');
}

/** Any one of these settings turns tokens on, so that an incomplete set is an error and never admits everyone. */
export async function jwtOf(
  flags: PolicyFlags,
  helperSecret: ServerOptions['secret'],
): Promise<JwtOptions | undefined> {
  const secret = await readSecrets(flags.jwtSecretFile, 'HELIX_OT_JWT_SECRET');
  if (secret?.some((each) => [helperSecret].flat().includes(each))) {
    throw new UsageError('the JWT secret must not be the one shared with the helper, which could then get the table');
  }
  const { jwtPublicKey: publicKeyFile, jwks, jwtIssuer: issuer, jwtAudience: audience, jwtAlgorithm } = flags;
  const jwt = { secret, publicKeyFile, jwks, issuer, audience, algorithms: jwtAlgorithm };
  if (Object.values(jwt).every((setting) => setting === undefined)) return undefined;
  if (!issuer || !audience) throw new UsageError('JWTs need --jwt-issuer and --jwt-audience');
  return { ...jwt, issuer, audience };
}

/** A sender is known again by its port. One that takes any free port is known by the first thing that it serves. */
function defaultQuotaFile(port: number, firstSource: string): string {
  const name = port || createHash('sha256').update(resolve(firstSource)).digest('hex').slice(0, 16);
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'helix-ot', `quota-${name}`);
}

async function quotaOf(flags: PolicyFlags, firstSource: string): Promise<QuotaOptions | undefined> {
  const { quota: rows, quotaPeriod = DEFAULT_PERIOD_MS } = flags;
  const redisUrl = await readSecret(flags.redisUrlFile, 'HELIX_OT_REDIS_URL');
  if (rows === undefined && redisUrl !== undefined) throw new UsageError('a Redis URL needs --quota');
  if (rows === undefined) return undefined;
  const file = flags.quotaFile ?? (redisUrl === undefined ? defaultQuotaFile(flags.port, firstSource) : undefined);
  return { rows, seconds: Math.ceil(quotaPeriod / 1000), redisUrl, file };
}

export async function policyOf(
  flags: PolicyFlags,
  { secret, logger }: ServerOptions,
  firstSource: string,
): Promise<{ policy?: Policy; quotaFile?: QuotaOptions['file'] }> {
  const [jwt, quota] = [await jwtOf(flags, secret), await quotaOf(flags, firstSource)];
  if (!jwt && !quota) return {};
  if (quota && quota.rows < flags.allowance) {
    logger?.warn('--quota is below --allowance, which is what batches, sessions and lookups by key ask for by default');
  }
  const policy = await createPolicy({ jwt, quota, logger }).catch((error) => {
    if (error instanceof OtError && quota?.file && error.message.startsWith(dirname(resolve(`${quota.file}`)))) {
      error.message += '. Give each sender a --quota-file of its own, or share the quota with --redis-url-file';
    }
    throw error;
  });
  return { policy, quotaFile: quota?.file };
}
