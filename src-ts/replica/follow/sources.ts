// Where a follower reads published files: a folder, or a URL. Nothing that a source gives is trusted.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { checkPath, onFile } from '../../files/disk.js';
import { OtError } from '../../util/errors.js';
import { decodePointer, MAX_POINTER_BYTES, POINTER, type Pointer, pathOf } from '../format/files.js';
import { hashOf } from '../store/writer.js';
import { collect } from './collect.js';
import { type HostHeaders, UrlSource } from './http.js';

export interface Source {
  /** @throws {@link OtError} `NOT_FOUND` for a missing file, and `INTEGRITY` for one of more than `limit` bytes. */
  read(fileName: string, limit: number, signal?: AbortSignal): Promise<Uint8Array>;
}

export function folderSource(folder: string): Source {
  return {
    read(fileName, limit, signal) {
      const path = join(folder, fileName);
      return onFile(path, async () => {
        const stats = await stat(path);
        // Opening a pipe would wait for ever.
        if (!stats.isFile()) throw new OtError('INTEGRITY', 'is not a regular file');
        return collect(
          createReadStream(path, { signal, end: stats.size, highWaterMark: Math.min(stats.size, limit) + 1 }),
          limit,
        );
      });
    },
  };
}

/** A folder's path, or a file:, http: or https: URL of one. */
export function sourceOf(source: string | URL, headers?: HostHeaders): Source {
  const isUrl = source instanceof URL || (typeof source === 'string' && /^[a-z][\w+.-]+:\/\//i.test(source));
  const url = isUrl && URL.canParse(`${source}`) ? new URL(source) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') {
    const isPlain = (value: unknown): boolean => Object.prototype.toString.call(value) === '[object Object]';
    if (headers === undefined || typeof headers === 'function' || isPlain(headers))
      return new UrlSource(url, { headers });
    throw new TypeError('headers must be a plain object, or a function that returns one');
  }
  if (headers !== undefined) throw new TypeError('headers needs a source that is an http: or https: URL');
  if (url?.protocol === 'file:') return folderSource(checkPath(url));
  if (!isUrl && typeof source === 'string' && source !== '') return folderSource(source);
  throw new TypeError('source must be a folder, or an http: or https: URL of one');
}

/** Its signature is not checked yet. */
export const readPointer = async (source: Source, signal?: AbortSignal): Promise<Pointer> =>
  decodePointer(await source.read(POINTER, MAX_POINTER_BYTES, signal));

/** Reads the file of a hash, and checks that it has that hash. */
export async function readChecked(
  source: Source,
  hash: string,
  limit: number,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const bytes = await source.read(pathOf(hash), limit, signal);
  if ((await hashOf(bytes)) === hash) return bytes;
  throw new OtError('INTEGRITY', `${pathOf(hash)} is cut short, swapped or forged: it does not hash to its name`);
}
