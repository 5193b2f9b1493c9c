// Writes files so that a crash or a full disk leaves the old file or the new one, and reads the private JSON files.
import { open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { toHex, utf8 } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { flush, onFile } from './disk.js';

/** The format of every file in the private state. */
export const STATE_FORMAT = 1;
export const PRIVATE_MODE = 0o600;

export const temporaryBeside = (path: string): string => join(dirname(path), `.${toHex(randomBytes(8))}.tmp`);
export const isTemporary = (name: string): boolean => /^\.[0-9a-f]{16}\.tmp$/.test(name);

/** The contents are on the disk before the name is. The name is there for good only after `syncFolder`. */
export function replaceFile(path: string, bytes: Uint8Array, mode?: number): Promise<void> {
  return onFile(path, async () => {
    const temporary = temporaryBeside(path);
    const file = await open(temporary, 'wx', mode);
    try {
      await file.writeFile(bytes);
      await flush(file);
      await file.close();
      await rename(temporary, path);
    } catch (error) {
      await Promise.allSettled([file.close(), rm(temporary, { force: true })]);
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

/** For `catch`: a missing file gives undefined. */
export function ifMissing(error: unknown): undefined {
  if (error instanceof OtError && error.code === 'NOT_FOUND') return undefined;
  throw error;
}

const damaged = (): OtError => new OtError('BAD_TABLE', 'is damaged, or was not written by a publisher');

export async function writePrivate(path: string, fields: object): Promise<void> {
  await replaceFile(path, utf8(`${JSON.stringify({ format: STATE_FORMAT, ...fields }, null, 2)}\n`), PRIVATE_MODE);
  await syncFolder(dirname(path));
}

/** `isSound` checks the fields. The parser's own error is not passed on, since it could quote a key. */
export function readPrivate<T>(path: string, isSound: (fields: Partial<T>) => boolean): Promise<T> {
  return onFile(path, async () => {
    const text = await readFile(path, 'utf8');
    let fields: Partial<T> & { format?: unknown };
    try {
      fields = { ...JSON.parse(text) };
    } catch {
      throw damaged();
    }
    if (typeof fields.format === 'number' && fields.format > STATE_FORMAT) {
      throw new OtError(
        'VERSION',
        `has format ${fields.format}, and this release reads ${STATE_FORMAT}: upgrade helix-ot`,
      );
    }
    if (fields.format !== STATE_FORMAT || !isSound(fields)) throw damaged();
    return fields as T;
  });
}
