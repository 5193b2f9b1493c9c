// Lets one process at a time use a file or a folder, and lets the next one in if that is killed.
//
// Node has no file locks. So each process first makes a file of its own, and then gives way if it sees another that is
// alive. Two that start together may both give way, but they cannot both go on.
import { createHash } from 'node:crypto';
import { readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { onFile } from './disk.js';
import { PRIVATE_MODE } from './private.js';

const TOUCH_MS = 5000;
/** A lock that was not touched for this long is dead. That covers other machines, and process ids that came round. */
const STALE_MS = 30_000;

const HOLDER = /^(\d+)\.[0-9a-f]{16}\.(.*)$/;

/** The locks that this process gave up, which a restored backup can bring back. */
const released = new Set<string>();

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

/** A lock holds its folder's inode number, which shows if it only came along with a copy of the folder. */
async function isAlive(path: string, pid: number, host: string, inode: string): Promise<boolean> {
  const touched = (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
  if (Date.now() - touched >= STALE_MS) return false;
  if (host !== thisHost()) return true;
  const madeIn = await readFile(path, 'utf8').catch(() => '');
  return (madeIn === '' || madeIn === inode) && isRunning(pid) && !released.has(basename(path));
}

export class Lock {
  readonly #folder: string;
  readonly #prefix: string;
  readonly #path: string;
  readonly #user: string;
  readonly #timer = setInterval(() => this.check().catch(() => {}), TOUCH_MS).unref();

  private constructor(stem: string, user: string) {
    this.#folder = dirname(stem);
    this.#prefix = `${basename(stem)}.`;
    this.#path = `${stem}.${process.pid}.${toHex(randomBytes(8))}.${thisHost()}`;
    this.#user = user;
  }

  /**
   * @param stem The lock's files are named `STEM.PID.RANDOM.HOST`.
   * @param user What takes this lock, such as "publisher", for messages.
   * @throws {@link OtError} `BUSY` if another has it.
   */
  static async acquire(stem: string, user: string): Promise<Lock> {
    const lock = new Lock(stem, user);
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
      await writeFile(this.#path, inode, { mode: PRIVATE_MODE });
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
    released.add(basename(this.#path));
    await rm(this.#path, { force: true }).catch(() => {});
  }
}
