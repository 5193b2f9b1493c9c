// A quota's counts in a file, so that a restart or a kill does not renew them.
//
// After its header, each line is the JSON of an account's name, the end of its period and its rows, and perhaps of one id
// and its uses. A later line replaces an earlier one, so a change is one append. Names and ids are hashes.
import { appendFileSync, constants, createReadStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { replaceFile } from '../../files/atomic.js';
import { ifMissing, onFile } from '../../files/disk.js';
import { Lock } from '../../files/lock.js';
import { PRIVATE_MODE } from '../../files/private.js';
import { utf8 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Semaphore } from '../../util/semaphore.js';
import type { Account, Accounts } from '../accounts.js';
import { Outage } from './outage.js';

const HEADER = 'helix-ot quota 1';
const LINE = /^\["([\w-]+)",(\d+),(\d+)(?:,"([\w-]+)",(\d+))?\]$/;
const MAX_LINE_LENGTH = 256;
/** The file is written afresh once it has doubled, and grown by this many lines. */
const SPARE_LINES = 1024;
const CHUNK_LENGTH = 2 ** 16;

const lineOf = (account: Account, id?: string): string =>
  `${JSON.stringify([account.name, account.endsAt, account.used, ...(id ? [id, account.usesOf(id)] : [])])}\n`;

async function replay(path: string, accounts: Accounts): Promise<void> {
  const damaged = (): OtError => new OtError('BAD_TABLE', "is damaged, or is not a quota's file, so it is left alone");
  let [rest, begun] = ['', false];
  for await (const chunk of createReadStream(path, 'latin1')) {
    const lines = `${rest}${chunk}`.split('\n');
    rest = lines.pop() as string;
    if (!begun && lines.shift() !== HEADER) throw damaged();
    begun = true;
    for (const line of lines) {
      const [, name, endsAt, used, id, uses] = LINE.exec(line) ?? [];
      if (!name) throw damaged();
      if (Number(endsAt) <= Date.now()) continue;
      const account = accounts.current(name, Number(endsAt));
      account.used = Number(used);
      if (id) account.setUses(id, Number(uses));
    }
    // A last line that has no end was being written at a crash, so its request was never served.
    if (rest.length > MAX_LINE_LENGTH) throw damaged();
  }
}

export class Journal {
  readonly #path: string;
  readonly #accounts: Accounts;
  readonly #lock: Lock;
  readonly #writing = new Semaphore(1);
  /** How many more lines may be appended. */
  #room = 0;
  #closed = false;

  private constructor(path: string, accounts: Accounts, lock: Lock) {
    this.#path = path;
    this.#accounts = accounts;
    this.#lock = lock;
  }

  /** Fills the accounts from the file, if there is one. Throws `BUSY` if another sender has it. */
  static async open(path: string, accounts: Accounts): Promise<Journal> {
    await onFile(path, () => mkdir(dirname(path), { recursive: true, mode: 0o700 }));
    const journal = new Journal(path, accounts, await Lock.acquire(`${path}.lock`, 'sender'));
    try {
      await onFile(path, () => replay(path, accounts)).catch(ifMissing);
      await journal.#rewrite();
    } catch (error) {
      await journal.close();
      throw error;
    }
    return journal;
  }

  /** Writes down an account as it stands. After a failure, the next call writes down every account. */
  record(account: Account, id: string | undefined): Promise<void> {
    return this.#writing.run(async () => {
      try {
        if (this.#closed) throw new Error('the policy is closed');
        if (this.#room-- <= 0) await this.#rewrite();
        // This takes microseconds, where a call through libuv's pool would wait behind scans.
        else
          appendFileSync(this.#path, lineOf(account, id), { flag: constants.O_WRONLY | constants.O_APPEND } as never);
      } catch (error) {
        this.#room = 0;
        throw new Outage(`the quota's file cannot be written (${(error as Error).message})`);
      }
    });
  }

  close(): Promise<void> {
    return this.#writing.run(() => {
      this.#closed = true;
      return this.#lock.release();
    });
  }

  async #rewrite(): Promise<void> {
    const accounts = this.#accounts;
    let lines = 0;
    function* chunks(): Iterable<Uint8Array> {
      let text = `${HEADER}\n`;
      for (const account of accounts.all()) {
        for (const id of [undefined, ...account.ids]) {
          text += lineOf(account, id);
          lines++;
        }
        if (text.length < CHUNK_LENGTH) continue;
        yield utf8(text);
        text = '';
      }
      yield utf8(text);
    }
    await this.#lock.renew();
    await replaceFile(this.#path, chunks(), PRIVATE_MODE);
    this.#room = lines + SPARE_LINES;
  }
}
