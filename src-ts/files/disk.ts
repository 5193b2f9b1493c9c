// Reading a file once from start to end, so that a pipe will do.
import type { BigIntStats } from 'node:fs';
import { type FileHandle, open, readFile as readWhole } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { getSystemErrorMap } from 'node:util';
import { OtError } from '../util/errors.js';
import type { Work } from '../util/work.js';

/** The `settleMs` of a server that reads a file again while it runs. */
export const RELOAD_SETTLE_MS = 1000;

export function checkPath(path: unknown): string {
  if (path instanceof URL) return fileURLToPath(path);
  if (typeof path !== 'string' || path === '') throw new TypeError('path must be the name of a file, or a file: URL');
  return path;
}

/** Runs work on a file, and makes its failures, and the system's, errors that name the file. */
export async function onFile<T>(path: string, run: () => Promise<T>): Promise<T> {
  try {
    return await run();
  } catch (error) {
    if (error instanceof OtError) {
      throw new OtError(error.code, `${path}: ${error.message}`, undefined, error.cause ? { cause: error.cause } : {});
    }
    const [name, why] = getSystemErrorMap().get((error as NodeJS.ErrnoException)?.errno ?? 0) ?? [];
    if (!name) throw error;
    const code = name === 'ENOENT' ? 'NOT_FOUND' : 'BAD_TABLE';
    throw new OtError(code, `${path}: ${name === 'EISDIR' ? 'is a folder' : why}`, undefined, { cause: error });
  }
}

/** For `catch` after `onFile`: a missing file gives undefined. */
export function ifMissing(error: unknown): undefined {
  if (error instanceof OtError && error.code === 'NOT_FOUND') return undefined;
  throw error;
}

export interface Input {
  path: string;
  /** The first chunk, which `chunks` yields too. */
  start: Uint8Array;
  chunks: AsyncGenerator<Uint8Array>;
  /** Zero for a pipe. */
  size: number;
}

/** Waits until the last write is `settleMs` old. The wait is no longer than that, even if the file's date is ahead. */
export async function settle({ mtimeMs }: BigIntStats, settleMs: number, { signal }: Work): Promise<void> {
  const ms = Math.min(settleMs, Number(mtimeMs) + settleMs - Date.now());
  // The timer's own AbortError is dropped, so that the caller gets the signal's reason.
  if (ms > 0) await sleep(ms, undefined, { signal }).catch(() => {});
  signal?.throwIfAborted();
}

/** This asks the open file and not its path, so a new file that is renamed over it is no change. */
async function checkUnchanged(file: FileHandle, before: BigIntStats): Promise<void> {
  const now = await file.stat({ bigint: true });
  if (!before.isFile() || (now.size === before.size && now.mtimeNs === before.mtimeNs)) return;
  throw new OtError(
    'BAD_TABLE',
    'changed while it was being read; write a new file beside it, and rename that over it',
  );
}

/** @throws {@link OtError} `BAD_TABLE` if the file is written to before `read` ends, or within `settleMs` of the last write. */
export async function readFile<T>(
  path: string,
  { work, settleMs = 0 }: { work: Work; settleMs?: number },
  read: (input: Input) => Promise<T>,
): Promise<T> {
  const file = await open(path);
  const stream = file.createReadStream({ autoClose: false });
  try {
    const before = await file.stat({ bigint: true });
    if (before.isFile()) await settle(before, settleMs, work);
    const size = before.isFile() ? Number(before.size) : 0;
    const source = stream.iterator({ destroyOnReturn: false });
    const first = await source.next();
    async function* chunks(): AsyncGenerator<Uint8Array> {
      let done = 0;
      for (let next = first; !next.done; next = await source.next()) {
        yield next.value;
        done += next.value.length;
        await work.step('read', done, size);
      }
    }
    // The check also follows a failed read, since a change is the likely cause of a syntax error.
    const input = { path, start: first.value ?? new Uint8Array(), chunks: chunks(), size };
    return await read(input).finally(() => checkUnchanged(file, before));
  } finally {
    stream.destroy();
  }
}

/** A whole file as text, less any byte order mark. */
export const readText = (path: string): Promise<string> =>
  onFile(path, async () => new TextDecoder().decode(await readWhole(path)));
