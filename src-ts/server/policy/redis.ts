// A quota's counts in Redis, for senders that share them. While Redis is away nothing queues: every request is refused.
import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { Outage } from './outage.js';
import type { Limits, Store, Verdict } from './store.js';

const TIMEOUT_MS = 2000;
const RETRY_MS = 250;

/**
 * An account has two keys, which expire together. `count` is the rows used, and is all that release 0.1.0 knows of.
 * `ids` is a hash of the period's name and each repeatable id's uses.
 */
const PRELUDE = `
local count, ids = KEYS[1], KEYS[2]
local db, rows, id, period, most, seconds, maxUses = unpack(ARGV)
-- ioredis carries on in database 0 when its own SELECT fails, as it may after a reconnection.
if db ~= '0' then redis.call('select', db) end
-- The ids are of an earlier period if the count has gone, or an older sender has started it again.
local ttl = redis.call('pttl', count)
if ttl < 0 or math.abs(ttl - redis.call('pttl', ids)) > 500 then redis.call('del', ids) end`;

const CHARGE = `${PRELUDE}
redis.call('set', count, 0, 'EX', seconds, 'NX')
ttl = redis.call('pttl', count)
if redis.call('hsetnx', ids, 'period', period) == 1 then redis.call('pexpire', ids, ttl + 1) end
local used, uses = tonumber(redis.call('get', count)), tonumber(redis.call('hget', ids, id) or 0)
local verdict = 'admitted'
if uses >= tonumber(maxUses) then verdict = 'repeated'
elseif uses == 0 and used + rows > tonumber(most) then verdict = 'spent'
else
  if uses == 0 then used = redis.call('incrby', count, rows) end
  if id ~= '' then redis.call('hincrby', ids, id, 1) end
end
return {verdict, used, ttl, redis.call('hget', ids, 'period')}`;

const RELEASE = `${PRELUDE}
if redis.call('hget', ids, 'period') ~= period then return end
if id ~= '' and redis.call('hincrby', ids, id, -1) > 0 then return end
redis.call('hdel', ids, id)
redis.call('decrby', count, math.min(rows, redis.call('get', count)))`;

/** Gives only an error's code, because the rest of a reply from Redis may quote the command, and so the password. */
function codeOf({ code, name, message }: NodeJS.ErrnoException): string {
  if (name !== 'ReplyError') return code ?? 'no answer';
  return message.includes('DB index') ? 'it has no database of that number' : message.split(' ')[0];
}

function checkUrl(text: string): URL {
  const url = /^rediss?:\/\/./.test(text) && URL.canParse(text) && new URL(text);
  if (url && /^\/?\d*\/?$/.test(url.pathname) && /^\d*$/.test(url.searchParams.get('db') ?? '')) return url;
  throw new TypeError('the Redis URL must look like redis://:password@host:6379/0, or start with rediss:// for TLS');
}

export async function redisStore(url: string, limits: Limits): Promise<Store> {
  const { protocol, hostname } = checkUrl(url);
  // Node sends no server name unless it is given one, and hosted services route by it. An address is not a name.
  const named = protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, ''));
  const redis = new Redis(url, {
    ...(named && { tls: { servername: hostname } }),
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    retryStrategy: () => RETRY_MS,
    // A primary that has been demoted says READONLY, and its host name then leads to the new one.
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

  const db = redis.options.db || 0;

  try {
    await redis.connect();
    await (db ? redis.select(db) : redis.ping());
  } catch (error) {
    redis.disconnect();
    throw new OtError('UNREACHABLE', why(error as Error));
  }

  function run(script: string, account: string, ...args: (string | number)[]): Promise<unknown> {
    const count = `helix-ot:quota:${account}`;
    // The braces put both keys in one slot of a sharded Redis.
    return redis.eval(script, 2, count, `helix-ot:quota:ids:{${count}}`, db, ...args).catch((error) => {
      throw new Outage(why(error));
    });
  }
  return {
    async charge({ account, rows, id = '' }) {
      const args = [rows, id, toHex(randomBytes(8)), limits.rows, limits.seconds, limits.maxUses];
      const reply = await run(CHARGE, account, ...args);
      const [verdict, used, renewsInMs, period] = reply as [Verdict, number, number, string];
      return { verdict, used, renewsInMs, period };
    },
    release: ({ account, rows, id = '' }, period) => run(RELEASE, account, rows, id, period),
    close: () => redis.disconnect(),
  };
}
