// Rows for each identity, in windows that open at its first request.
import { createHash } from 'node:crypto';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { checkInteger } from '../../util/arguments.js';
import { MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';

export interface QuotaOptions {
  /** A deck is charged its whole allowance, so make this a multiple of the sender's. */
  rows: number;
  /** How long a window lasts, up to 24 days. */
  seconds: number;
  /** A redis: or rediss: URL, for senders that share the quota. Without it the counts are in memory. */
  redisUrl?: string;
}

/** Where the counts are kept. */
export interface Store {
  /** Adds the rows if they fit, in one step. Either way, returns the count as it would be with them. */
  add(key: string, rows: number): Promise<{ consumedPoints: number; msBeforeNext: number }>;
  close(): void;
}

export interface Quota {
  /** @throws {@link OtError} `ALLOWANCE` if the rows do not fit, and then nothing is charged. */
  charge(identity: string, rows: number): Promise<void>;
  close(): void;
}

function inMemory({ rows: points, seconds: duration }: QuotaOptions): Store {
  const limiter = new RateLimiterMemory({ points, duration });
  async function add(key: string, rows: number): ReturnType<Store['add']> {
    const { consumedPoints = 0, msBeforeNext = 0 } = (await limiter.get(key)) ?? {};
    if (msBeforeNext <= 0 || consumedPoints + rows <= points) return limiter.consume(key, rows);
    return { consumedPoints: consumedPoints + rows, msBeforeNext };
  }
  // The limiter counts even what it refuses, so `add` looks first, and calls take turns.
  let turn: Promise<unknown> = Promise.resolve();
  return {
    add(key, rows) {
      const added = turn.then(() => add(key, rows));
      turn = added.catch(() => {});
      return added;
    },
    close() {},
  };
}

export async function openQuota(options: QuotaOptions): Promise<Quota> {
  const { rows: most, seconds, redisUrl } = options;
  checkInteger("a quota's rows", most, 1, 2 ** 40);
  checkInteger("a quota's seconds", seconds, 1, Math.floor(MAX_TIMEOUT_MS / 1000));
  const store =
    redisUrl === undefined ? inMemory(options) : await (await import('./redis.js')).inRedis(redisUrl, options);
  return {
    async charge(identity, rows) {
      if (rows > most) {
        throw new OtError('ALLOWANCE', `this asks for ${rows} rows, and the whole quota is ${most}: ask for fewer`);
      }
      // Hashed, so that a key has one size whatever a token's subject is.
      const key = createHash('sha256').update(identity).digest('base64url');
      const { consumedPoints, msBeforeNext } = await store.add(key, rows);
      if (consumedPoints <= most) return;
      const [left, wait] = [Math.max(0, most - (consumedPoints - rows)), Math.ceil(msBeforeNext / 1000)];
      throw new OtError('ALLOWANCE', `the quota has ${left} of the ${rows} rows asked for, and renews in ${wait} s`);
    },
    close: () => store.close(),
  };
}
