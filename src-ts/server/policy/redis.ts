// A quota's counts in Redis, for senders that share them. While Redis is away nothing queues: every request is refused.
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { Outage } from './outage.js';
import type { Charged, Limits, Store } from './store.js';

const TIMEOUT_MS = 2000;
const RETRY_MS = 250;
/** How long a charge can be refunded. */
const REFUND_MS = 900_000;

/**
 * An account is a hash of the rows used and each repeatable id's uses, and expires with its period. A charge has a key of
 * its own, which says whether it stands. So a script that runs twice, or a refund that overtakes its charge, does no harm.
 */
const PRELUDE = `
local account, charge = KEYS[1], KEYS[2]
local db, rows, id, most, seconds, maxUses = unpack(ARGV)
-- ioredis carries on in database 0 when its own SELECT fails, as it may after a reconnection.
if db ~= '0' then redis.call('select', db) end`;

const CHARGE = `${PRELUDE}
if redis.call('hsetnx', account, 'used', 0) == 1 then redis.call('expire', account, seconds) end
local ttl = redis.call('pttl', account)
local used, uses = tonumber(redis.call('hget', account, 'used')), tonumber(redis.call('hget', account, id) or 0)
if redis.call('exists', charge) == 1 then return {'admitted', used, ttl} end
if uses >= tonumber(maxUses) then return {'repeated', used, ttl} end
if uses == 0 and used + rows > tonumber(most) then return {'spent', used, ttl} end
if uses == 0 then used = redis.call('hincrby', account, 'used', rows) end
if id ~= '' then redis.call('hincrby', account, id, 1) end
redis.call('set', charge, 'stands')
redis.call('pexpire', charge, math.min(ttl, ${REFUND_MS}))
return {'admitted', used, ttl}`;

const REFUND = `${PRELUDE}
local stood = redis.call('get', charge) == 'stands'
redis.call('set', charge, 'refunded', 'PX', ${REFUND_MS})
if not stood or redis.call('exists', account) == 0 then return end
if id ~= '' and redis.call('hincrby', account, id, -1) > 0 then return end
redis.call('hdel', account, id)
local used = redis.call('hget', account, 'used')
redis.call('hset', account, 'used', math.max(0, used - rows))`;

/** Gives only an error's code, because the rest of a reply from Redis may quote the command, and so the password. */
function whyOf({ code, name, message }: NodeJS.ErrnoException): string {
  const reply = message.includes('DB index') ? 'it has no database of that number' : message.split(' ')[0];
  return `Redis is unavailable (${name === 'ReplyError' ? reply : (code ?? 'no answer')})`;
}

function checkUrl(text: string): URL {
  const url = /^rediss?:\/\/./.test(text) && URL.canParse(text) && new URL(text);
  if (url && /^\/?\d*\/?$/.test(url.pathname) && /^\d*$/.test(url.searchParams.get('db') ?? '')) return url;
  throw new TypeError('the Redis URL must look like redis://:password@host:6379/0, or start with rediss:// for TLS');
}

/** A client, and why its link is down. */
class Connection<Client extends Redis | Cluster> {
  readonly client: Client;
  failure: Error | undefined;

  constructor(client: Client) {
    this.client = client;
    client.on('error', (error) => {
      this.failure = error;
    });
    client.on('ready', () => {
      this.failure = undefined;
    });
  }

  async open(db: number): Promise<this> {
    try {
      await this.client.connect();
      await (db ? this.client.select(db) : this.client.ping());
      return this;
    } catch (error) {
      this.client.disconnect();
      throw new OtError('UNREACHABLE', whyOf(this.failure ?? (error as Error)));
    }
  }
}

/** The URL of any node of a Redis Cluster stands for the whole cluster. */
async function connect(url: string): Promise<{ connection: Connection<Redis | Cluster>; db: number }> {
  const { protocol, hostname } = checkUrl(url);
  // Node sends no server name unless it is given one, and hosted services route by it. An address is not a name.
  const named = protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, ''));
  const noQueue = { lazyConnect: true, enableOfflineQueue: false };
  const link = {
    ...(named && { tls: { servername: hostname } }),
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
  } satisfies RedisOptions;
  const node = new Redis(url, {
    ...link,
    ...noQueue,
    retryStrategy: () => RETRY_MS,
    // A primary that has been demoted says READONLY, and its host name then leads to the new one.
    reconnectOnError: ({ message }) => message.startsWith('READONLY'),
  });
  const { host, port, username, password, tls } = node.options;
  const db = node.options.db || 0;
  const connection = await new Connection(node).open(db);
  // An account that may not ask is taken to be on a single server.
  if (!(await node.info('cluster').catch(() => '')).includes('cluster_enabled:1')) return { connection, db };

  node.disconnect();
  const cluster = new Cluster([{ host, port }], {
    ...noQueue,
    clusterRetryStrategy: () => RETRY_MS,
    redisOptions: { ...link, username, password, tls },
  });
  return { connection: await new Connection(cluster).open(0), db };
}

export async function redisStore(url: string, limits: Limits): Promise<Store> {
  const { connection, db } = await connect(url);
  const { client } = connection;
  let closed = false;

  return {
    async charge({ account, rows, id = '' }) {
      // The braces put both keys in one slot of a cluster.
      const keys = [`helix-ot:quota:{${account}}`, `helix-ot:quota:{${account}}:${toHex(randomBytes(12))}`];
      const run = (script: string): Promise<unknown> =>
        client.eval(script, 2, ...keys, db, rows, id, limits.rows, limits.seconds, limits.maxUses);
      const outageOf = (error: Error): Outage => new Outage(whyOf(connection.failure ?? error));

      async function refundWhenBack(): Promise<void> {
        for (const until = Date.now() + REFUND_MS; Date.now() < until && !closed; ) {
          await sleep(RETRY_MS, undefined, { ref: false });
          if (
            await run(REFUND).then(
              () => true,
              () => false,
            )
          )
            return;
        }
      }
      const refund = (): Promise<unknown> =>
        run(REFUND).catch((error) => {
          refundWhenBack();
          throw outageOf(error);
        });

      const wasSent = client.status === 'ready';
      const reply = await run(CHARGE).catch((error) => {
        // With no reply, Redis may have carried the charge out, or may yet.
        if (wasSent && error.name !== 'ReplyError') refundWhenBack();
        throw outageOf(error);
      });
      const [verdict, used, renewsInMs] = reply as [Charged['verdict'], number, number];
      return { verdict, used, renewsInMs, refund };
    },
    close() {
      closed = true;
      client.disconnect();
    },
  };
}
