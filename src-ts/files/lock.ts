// Lets one process at a time use a file or a folder, and lets the next one in if that is killed.
//
// Node has no file locks. So each process first makes a file of its own, and then gives way if it sees another that is
// alive. Two that start together may both give way, but they cannot both go on.
import { createHash } from 'node:crypto';
import { readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { onFile } from './disk.js';
import { PRIVATE_MODE } from './private.js';

const TOUCH_MS = 1000;
/** A lock that was not touched for this long is dead. That covers other machines, and process ids that came round. */
export const STALE_MS = 10_000;
const LOOK_MS = 100;

const HOLDER = /^(\d+)\.[0-9a-f]{16}\.(.*)$/;

/** Whether this process still holds each lock that it took. A restored backup can bring back one that it gave up. */
const ours = new Map<string, boolean>();

/** A hash, since a lock may lie in a public folder. */
const thisHost = (): string => createHash('sha256').update(hostname()).digest('hex').slice(0, 16);

function isRunning(pid: number): boolean {
  try {
    // Signal 0 sends nothing: it only asks whether the process exists.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

const textOf = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');
const lastTouch = async (path: string): Promise<number> => (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;

/** Watches a lock until it is touched, is removed or goes stale. */
async function isTouched(path: string): Promise<boolean> {
  const first = await lastTouch(path);
  for (let age = Math.max(0, Date.now() - first); age < STALE_MS; age += LOOK_MS) {
    await sleep(LOOK_MS);
    const last = await lastTouch(path);
    if (last !== first) return last > 0;
  }
  return false;
}

/**
 * A process id can show that a holder is dead, but not that it is alive: a restarted container gives out the same ones.
 * A lock holds its folder's inode number, which shows if it only came along with a copy of the folder.
 */
async function isAlive(path: string, pid: number, host: string, inode: string): Promise<boolean> {
  if (host === thisHost() && !(['', inode].includes(await textOf(path)) && isRunning(pid))) return false;
  if (Date.now() - (await lastTouch(path)) >= STALE_MS) return false;
  return ours.get(basename(path)) ?? isTouched(path);
}

export class Lock {
  readonly #folder: string;
  readonly #prefix: string;
  readonly #path: string;
  readonly #user: string;
  readonly #mode: number;
  readonly #timer = setInterval(() => this.check().catch(() => {}), TOUCH_MS).unref();

  private constructor(stem: string, user: string, mode: number) {
    this.#folder = dirname(stem);
    this.#prefix = `${basename(stem)}.`;
    this.#path = `${stem}.${process.pid}.${toHex(randomBytes(8))}.${thisHost()}`;
    this.#user = user;
    this.#mode = mode;
    ours.set(basename(this.#path), true);
  }

  /**
   * If the last holder was killed and its process id proves nothing, this waits until its lock is stale.
   * @param stem The lock's files are named `STEM.PID.RANDOM.HOST`.
   * @param user What takes this lock, such as "publisher", for messages.
   * @throws {@link OtError} `BUSY` if another has it.
   */
  static async acquire(stem: string, user: string, mode = PRIVATE_MODE): Promise<Lock> {
    const lock = new Lock(stem, user, mode);
    try {
      await lock.renew();
    } catch (error) {
      await lock.release();
      throw error;
    }
    return lock;
  }

  /** Takes the lock even if its file has gone, as when the folder was replaced. It throws as `acquire` does. */
  renew(): Promise<void> {
    return onFile(this.#folder, async () => {
      const inode = `${(await stat(this.#folder, { bigint: true })).ino}`;
      if ((await textOf(this.#path)) === inode) await this.check();
      else await writeFile(this.#path, inode, { mode: this.#mode });
      for (const name of await readdir(this.#folder)) {
        const path = join(this.#folder, name);
        const [, pid, host] = HOLDER.exec(name.slice(this.#prefix.length)) ?? [];
        if (!pid || !name.startsWith(this.#prefix) || name === basename(this.#path)) continue;
        if (await isAlive(path, Number(pid), host, inode)) {
          await rm(this.#path, { force: true });
          const machine = host === thisHost() ? 'this' : 'another';
          throw new OtError('BUSY', `another ${this.#user} is using it: stop process ${pid} on ${machine} machine`);
        }
        await rm(path, { force: true });
      }
    });
  }

  /**
   * Touches the lock. Call it before each write that another process would conflict with.
   * @throws {@link OtError} `CLOSED` if this process was stopped for so long that another took it for dead.
   */
  async check(): Promise<void> {
    const now = new Date();
    await utimes(this.#path, now, now).catch((cause) => {
      const message = `this ${this.#user} has lost its lock in ${this.#folder}: start it again`;
      throw new OtError('CLOSED', message, undefined, { cause, retryable: false });
    });
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    ours.set(basename(this.#path), false);
    await rm(this.#path, { force: true }).catch(() => {});
  }
}
