// Writes files so that a crash or a full disk leaves the old file or all of the new one.
import { fsync } from 'node:fs';
import { type FileHandle, open, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { isBytes } from '../util/arguments.js';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { onFile } from './disk.js';

/** Whether a file is one that a killed process left half written. */
export const isTemporary = (name: string): boolean => /^\.(helix-ot-)?[0-9a-f]{16}\.tmp$/.test(name);

export const temporaryIn = (folder: string): string => join(folder, `.helix-ot-${toHex(randomBytes(8))}.tmp`);

/** Waits until a file is on the disk. Yarn's Plug'n'Play replaces `FileHandle` with one whose `sync` throws. */
export const flush = (file: FileHandle): Promise<void> => promisify(fsync)(file.fd);

/**
 * The contents are on the disk before the name is, and the name is there for good after `syncFolder`. A link stays a link.
 * @param contents The bytes, or chunks of them.
 * @param mode By default a file that is replaced keeps its permissions.
 */
export function replaceFile(
  path: string,
  contents: Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  mode?: number,
): Promise<void> {
  return onFile(path, async () => {
    const old = await stat(path).catch(() => undefined);
    if (old && !old.isFile()) throw new OtError('BAD_TABLE', 'is not a regular file, so it is not replaced');
    const target = old ? await realpath(path) : path;
    const temporary = temporaryIn(dirname(target));
    const file = await open(temporary, 'wx', mode ?? old?.mode);
    try {
      if (old) await file.chmod(mode ?? old.mode);
      for await (const chunk of isBytes(contents) ? [contents] : contents) await file.writeFile(chunk);
      await flush(file);
      await file.close();
      await rename(temporary, target);
    } catch (error) {
      await Promise.allSettled([file.close()]);
      await rm(temporary, { force: true });
      throw error;
    }
  });
}

export async function syncFolder(folder: string): Promise<void> {
  // Windows cannot open a folder.
  if (process.platform === 'win32') return;
  await onFile(folder, async () => {
    const handle = await open(folder);
    await flush(handle).finally(() => handle.close());
  });
}

/** Removes the files of a folder that `unwanted` picks by name. */
export function removeFiles(folder: string, unwanted: (name: string) => boolean): Promise<void> {
  return onFile(folder, async () => {
    for (const name of await readdir(folder)) if (unwanted(name)) await rm(join(folder, name), { force: true });
  });
}
