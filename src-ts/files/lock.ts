// Lets one publisher at a time use a state folder, and lets the next one in if that is killed.
//
// Node has no file locks. So each publisher first makes a file of its own, and then gives way if it sees another that is
// alive. Two that start together may both give way, but they cannot both go on.
import { readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { onFile } from './disk.js';
import { PRIVATE_MODE } from './private.js';

const TOUCH_MS = 5000;
/** A lock that was not touched for this long is dead. That covers other machines, and process ids that came round. */
const STALE_MS = 30_000;

const LOCK = /^lock\.(\d+)\.[0-9a-f]{16}\.(.*)$/;

const thisHost = (): string => encodeURIComponent(hostname());

function isRunning(pid: number): boolean {
  try {
    // Signal 0 sends nothing: it only asks whether the process exists.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

export class Lock {
  readonly #path: string;
  readonly #timer = setInterval(() => this.check().catch(() => {}), TOUCH_MS).unref();

  private constructor(path: string) {
    this.#path = path;
  }

  /** @throws {@link OtError} `BUSY` if another publisher has the folder. */
  static async acquire(folder: string): Promise<Lock> {
    const own = `lock.${process.pid}.${toHex(randomBytes(8))}.${thisHost()}`;
    const lock = new Lock(join(folder, own));
    try {
      await onFile(folder, async () => {
        await writeFile(lock.#path, '', { flag: 'wx', mode: PRIVATE_MODE });
        for (const name of await readdir(folder)) {
          const [, pid, host] = LOCK.exec(name) ?? [];
          if (!pid || name === own) continue;
          const touched = (await stat(join(folder, name)).catch(() => undefined))?.mtimeMs ?? 0;
          if (Date.now() - touched < STALE_MS && (host !== thisHost() || isRunning(Number(pid)))) {
            throw new OtError('BUSY', `another publisher is using this state: process ${pid} on ${host}`);
          }
          await rm(join(folder, name), { force: true });
        }
      });
    } catch (error) {
      await lock.release();
      throw error;
    }
    return lock;
  }

  /**
   * Touches the lock. Call it before each write that another publisher would conflict with.
   * @throws {@link OtError} `CLOSED` if this process was stopped for so long that another took it for dead.
   */
  async check(): Promise<void> {
    const now = new Date();
    await utimes(this.#path, now, now).catch((cause) => {
      throw new OtError('CLOSED', 'this publisher has lost its lock on the state: open it again', undefined, {
        cause,
        retryable: false,
      });
    });
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await rm(this.#path, { force: true }).catch(() => {});
  }
}
