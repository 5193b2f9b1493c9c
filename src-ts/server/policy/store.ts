// Where a quota's counts are kept: the contract, and the store in memory. redis.ts has the other.

export interface Limits {
  rows: number;
  seconds: number;
  /** How often one id may be admitted in a period. */
  maxUses: number;
}

export interface Charge {
  account: string;
  rows: number;
  /** Only a request that can be repeated has one, so that no other leaves anything in the store but its rows. */
  id?: string;
}

export type Verdict = 'admitted' | 'spent' | 'repeated';

/** Each method is one atomic step. An account's period starts at its first charge, and all is forgotten when it ends. */
export interface Store {
  /** Adds a use of the id, and adds the rows if that is its first. A refusal adds nothing. */
  charge(charge: Charge): Promise<{ verdict: Verdict; used: number; renewsInMs: number; period: string }>;
  /** Takes back an admitted charge's use, and the rows with the id's last use. Does nothing once `period` has ended. */
  release(charge: Charge, period: string): Promise<unknown>;
  close(): void;
}

export function memoryStore(limits: Limits): Store {
  /** In the order in which their periods end, since all periods have one length. */
  const accounts = new Map<string, { period: string; endsAt: number; used: number; uses?: Map<string, number> }>();
  let periods = 0;
  return {
    async charge({ account: name, rows, id }) {
      const now = Math.floor(performance.now());
      for (const [oldest, { endsAt }] of accounts) {
        if (endsAt > now) break;
        accounts.delete(oldest);
      }
      const account = accounts.get(name) ?? { period: `${periods++}`, endsAt: now + 1000 * limits.seconds, used: 0 };
      accounts.set(name, account);

      const uses = (id && account.uses?.get(id)) || 0;
      let verdict: Verdict = 'admitted';
      if (uses >= limits.maxUses) verdict = 'repeated';
      else if (uses === 0 && account.used + rows > limits.rows) verdict = 'spent';
      else {
        if (uses === 0) account.used += rows;
        if (id) account.uses = (account.uses ?? new Map()).set(id, uses + 1);
      }
      return { verdict, used: account.used, renewsInMs: account.endsAt - now, period: account.period };
    },

    async release({ account: name, rows, id = '' }, period) {
      const account = accounts.get(name);
      if (account?.period !== period) return;
      const uses = account.uses?.get(id) ?? 1;
      if (uses > 1) account.uses?.set(id, uses - 1);
      else {
        account.uses?.delete(id);
        account.used -= rows;
      }
    },

    close() {},
  };
}
