// Counts that several senders share. While Redis is away nothing queues: every request is refused.
import { Redis } from 'ioredis';
import { RateLimiterRedis, RateLimiterRes } from 'rate-limiter-flexible';
import { OtError } from '../../util/errors.js';
import { Outage } from './outage.js';
import type { QuotaOptions, Store } from './quota.js';

const TIMEOUT_MS = 2000;
const RETRY_MS = 250;

/** In place of the limiter's own script, which counts even what it refuses. ARGV is rows, seconds and the quota. */
const ADD_IF_IT_FITS = `
redis.call('set', KEYS[1], 0, 'EX', ARGV[2], 'NX')
local count = redis.call('get', KEYS[1]) + ARGV[1]
if count <= tonumber(ARGV[3]) then redis.call('incrby', KEYS[1], ARGV[1]) end
return {count, redis.call('pttl', KEYS[1])}`;

/** Only an error's code. The rest of a reply from Redis may quote the command, and so the password. */
const codeOf = ({ code, name, message }: NodeJS.ErrnoException): string =>
  code ?? (name === 'ReplyError' ? message.split(' ')[0] : 'no answer');

export async function inRedis(url: string, { rows: points, seconds: duration }: QuotaOptions): Promise<Store> {
  if (!/^rediss?:\/\/./.test(url) || !URL.canParse(url)) {
    throw new TypeError('the Redis URL must look like redis://:password@host:6379, or start with rediss:// for TLS');
  }
  const redis = new Redis(url, {
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    retryStrategy: () => RETRY_MS,
    // After a failover, the name leads to the new primary.
    reconnectOnError: ({ message }) => message.startsWith('READONLY'),
  });
  let linkFailure: Error | undefined;
  redis.on('error', (error) => {
    linkFailure = error;
  });
  redis.on('ready', () => {
    linkFailure = undefined;
  });
  const why = (error: Error): string => `Redis is unavailable (${codeOf(linkFailure ?? error)})`;

  try {
    await redis.connect();
    await redis.ping();
  } catch (error) {
    redis.disconnect();
    throw new OtError('UNREACHABLE', why(error as Error));
  }
  const limiter = new RateLimiterRedis({
    storeClient: redis,
    keyPrefix: 'helix-ot:quota',
    points,
    duration,
    customIncrTtlLuaScript: ADD_IF_IT_FITS,
  });
  return {
    add: (key, rows) =>
      limiter.consume(key, rows).catch((refusal) => {
        if (refusal instanceof RateLimiterRes) return refusal;
        throw new Outage(why(refusal));
      }),
    close: () => redis.disconnect(),
  };
}
