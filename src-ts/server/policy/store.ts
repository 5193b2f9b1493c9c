// Where a quota's counts are kept: the contract, and the store on this machine. redis.ts has the other.
import { type Account, Accounts } from '../accounts.js';
import { Journal } from './journal.js';

export interface Limits {
  rows: number;
  seconds: number;
  /** How often one id may be admitted in a period. */
  maxUses: number;
}

export interface Charge {
  account: string;
  rows: number;
  /** Only a request that can be repeated has one, so that no other leaves anything in the account but its rows. */
  id?: string;
}

export interface Charged {
  verdict: 'admitted' | 'spent' | 'repeated';
  used: number;
  renewsInMs: number;
  /** Takes back an admitted charge's use, and the rows with the id's last use. Does nothing once its period has ended. */
  refund(): Promise<unknown>;
}

export interface Store {
  /** In one atomic step, adds a use of the id, and the rows if that is its first. A refusal or a failure adds nothing. */
  charge(charge: Charge): Promise<Charged>;
  close(): unknown;
}

function addUse(account: Account, { rows, id }: Charge, change: 1 | -1): void {
  const before = account.usesOf(id);
  if (id) account.setUses(id, before + change);
  if (!id || before === 0 || before + change === 0) account.used += change * rows;
}

/** Counts in memory. With a file, each change is written there before it is reported. */
export async function localStore(limits: Limits, file: string | undefined): Promise<Store> {
  const accounts = new Accounts(1000 * limits.seconds);
  const journal = file === undefined ? undefined : await Journal.open(file, accounts);
  return {
    async charge(charge) {
      const account = accounts.current(charge.account);
      const uses = account.usesOf(charge.id);
      let verdict: Charged['verdict'] = 'admitted';
      if (uses >= limits.maxUses) verdict = 'repeated';
      else if (uses === 0 && account.used + charge.rows > limits.rows) verdict = 'spent';
      else {
        addUse(account, charge, 1);
        await journal?.record(account, charge.id).catch((error) => {
          addUse(account, charge, -1);
          throw error;
        });
      }
      async function refund(): Promise<void> {
        if (account.ended) return;
        addUse(account, charge, -1);
        await journal?.record(account, charge.id);
      }
      return { verdict, used: account.used, renewsInMs: account.endsAt - Date.now(), refund };
    },
    close: () => journal?.close(),
  };
}
