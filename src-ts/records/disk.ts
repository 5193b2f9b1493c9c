// Reading a file once from start to end, so that a pipe will do, and writing one atomically.
import { createReadStream } from 'node:fs';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import type { Pacer } from '../lookup/deck/table/pacer.js';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';

/** Runs work on a file, and makes its failures, and the system's, errors that name the file. */
export async function onFile<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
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

export interface Input {
  /** The first chunk, which `chunks` yields too. */
  start: Uint8Array;
  chunks: AsyncGenerator<Uint8Array>;
  /** Zero for a pipe. */
  size: number;
}

export async function reading<T>(path: string, pacer: Pacer, read: (input: Input) => Promise<T>): Promise<T> {
  const file = await open(path);
  const stream = createReadStream('', { fd: file });
  try {
    const stats = await file.stat();
    const size = stats.isFile() ? stats.size : 0;
    const source = stream[Symbol.asyncIterator]();
    const first = await source.next();
    async function* chunks(): AsyncGenerator<Uint8Array> {
      let done = 0;
      for (let next = first; !next.done; next = await source.next()) {
        yield next.value;
        done += next.value.length;
        await pacer.step('read', done, size);
      }
    }
    return await read({ start: first.value ?? new Uint8Array(), chunks: chunks(), size });
  } finally {
    stream.destroy();
  }
}

/** Whoever opens the path finds the old file or all of the new one, even after a crash. */
export async function writeAtomically(
  path: string,
  chunks: Iterable<Uint8Array>,
  size: number,
  pacer: Pacer,
): Promise<void> {
  // A file that is replaced keeps its permissions, and a link to it stays a link.
  const old = await stat(path).catch(() => undefined);
  if (old && !old.isFile()) throw new OtError('BAD_TABLE', 'is not a regular file, so it is not replaced');
  const target = old ? await realpath(path) : path;
  const temporary = join(dirname(target), `.helix-ot-${toHex(randomBytes(8))}.tmp`);
  const file = await open(temporary, 'wx', old?.mode);
  try {
    if (old) await file.chmod(old.mode);
    let done = 0;
    for (const chunk of chunks) {
      await file.writeFile(chunk);
      done += chunk.length;
      await pacer.step('write', done, size);
    }
    await file.sync();
    await file.close();
    await rename(temporary, target);
  } catch (error) {
    await Promise.allSettled([file.close()]);
    await rm(temporary, { force: true });
    throw error;
  }
}
