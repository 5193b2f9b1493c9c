// Charges each identity for its rows, once for each id in a period, and refunds what delivered nothing.
//
// Every admitted request adds a use of its id to the store, and only one that delivered nothing takes its use back.
// The rows are refunded with the last use, so never while a request with that id is open or was delivered, at any sender.
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { checkPath } from '../../files/disk.js';
import type { DeckRequest, Outcome, QuotaState } from '../../rpc/authorize.js';
import { checkInteger } from '../../util/arguments.js';
import { OtError } from '../../util/errors.js';
import { type Charged, localStore, type Store } from './store.js';

const MAX_SECONDS = 3660 * 86_400;
/** A repeat is free but still costs the sender work, so an id is admitted only this often in a period. */
const MAX_USES = 32;
/** A program may call `authorize` and never `settle`. Past this many open ids, the oldest loses its right to a refund. */
const MAX_OPEN_IDS = 2 ** 15;

export interface QuotaOptions {
  /** A deck is charged its whole allowance, so make this a multiple of the sender's. */
  rows: number;
  /** How long a period lasts from an identity's first request, up to ten years. */
  seconds: number;
  /** A redis: or rediss: URL, for senders that share the quota. */
  redisUrl?: string;
  /** Or a file, for one sender, in which the counts outlive a restart or a kill. With neither, they are in memory. */
  file?: string | URL;
}

/** A program that builds its own requests may give no id, and then cannot settle them. */
export type QuotaRequest = Omit<DeckRequest, 'id' | 'method'> & Partial<DeckRequest>;

/** This process's overlapping requests with one identity and id. An outcome does not say which of them it is for. */
interface OpenRequests {
  unsettled: number;
  delivered: boolean;
  charges: Charged[];
}

/** Gives a key one size, however long a token's subject or an id is. */
const digest = (text: string): string => createHash('sha256').update(text).digest('base64url');
const keyOf = (identity: string, id: string): string => digest(JSON.stringify([identity, id]));

export class Quota {
  readonly #rows: number;
  readonly #store: Store;
  readonly #open = new Map<string, OpenRequests>();

  private constructor(rows: number, store: Store) {
    this.#rows = rows;
    this.#store = store;
  }

  static async open({ rows, seconds, redisUrl, file }: QuotaOptions): Promise<Quota> {
    checkInteger("a quota's rows", rows, 1, 2 ** 40);
    checkInteger("a quota's seconds", seconds, 1, MAX_SECONDS);
    const limits = { rows, seconds, maxUses: MAX_USES };
    const path = file === undefined ? undefined : resolve(checkPath(file));
    if (redisUrl === undefined) return new Quota(rows, await localStore(limits, path));
    if (path) throw new TypeError('a quota is kept in a file or in Redis, not both');
    return new Quota(rows, await (await import('./redis.js')).redisStore(redisUrl, limits));
  }

  /** @throws {@link OtError} `ALLOWANCE` if the request is refused, and then nothing is charged. */
  async charge(identity: string, request: QuotaRequest, report?: (quota: QuotaState) => void): Promise<void> {
    const { id, method, table, rows } = request;
    checkInteger("a request's rows", rows, 0, Number.MAX_SAFE_INTEGER);
    if (rows > this.#rows) {
      throw new OtError('ALLOWANCE', `this asks for ${rows} rows, and the whole quota is ${this.#rows}: ask for fewer`);
    }
    const repeatable = method === 'replica' && id ? digest(JSON.stringify([id, table, rows])) : undefined;
    const charged = await this.#store.charge({ account: digest(identity), rows, id: repeatable });
    const { verdict, used, renewsInMs } = charged;
    const remaining = Math.max(0, this.#rows - used);
    report?.({ remaining, renewsAt: new Date(Date.now() + renewsInMs) });
    if (verdict !== 'admitted') {
      const why =
        verdict === 'spent'
          ? `the quota has ${remaining} of the ${rows} rows asked for`
          : `the quota allows the same request only ${MAX_USES} times`;
      const message = `${why}, and renews in ${Math.ceil(renewsInMs / 1000)} s`;
      throw new OtError('ALLOWANCE', message, undefined, { retryAfterMs: Math.max(1, renewsInMs) });
    }
    if (id) this.#remember(keyOf(identity, id), charged);
  }

  async settle({ identity, id, delivered }: Outcome): Promise<void> {
    const key = keyOf(identity, id);
    const open = this.#open.get(key);
    if (!open) return;
    open.delivered ||= delivered !== false;
    if (--open.unsettled > 0) return;
    this.#open.delete(key);
    if (!open.delivered) await Promise.all(open.charges.map(({ refund }) => refund()));
  }

  async close(): Promise<void> {
    await this.#store.close();
  }

  #remember(key: string, charged: Charged): void {
    const open = this.#open.get(key) ?? { unsettled: 0, delivered: false, charges: [] };
    open.unsettled++;
    open.charges.push(charged);
    this.#open.set(key, open);
    if (this.#open.size > MAX_OPEN_IDS) this.#open.delete(this.#open.keys().next().value as string);
  }
}
