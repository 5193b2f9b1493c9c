// Where a follower reads published files: a folder, or a URL. Nothing that a source gives is trusted.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { checkPath, onFile } from '../../files/disk.js';
import { DEFAULT_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { decodePointer, MAX_POINTER_BYTES, POINTER, type Pointer, pathOf } from '../format/files.js';
import { hashOf } from '../store/writer.js';

export interface Source {
  /** @throws {@link OtError} `NOT_FOUND` for a missing file, and `INTEGRITY` for one of more than `limit` bytes. */
  read(fileName: string, limit: number, signal?: AbortSignal): Promise<Uint8Array>;
}

export interface UrlOptions {
  headers?: Record<string, string> | ((fileName: string) => Record<string, string>);
  /** Gives the authorities to trust now, in place of the system's. */
  ca?(): string | undefined;
  /** The longest silence to wait through. */
  timeoutMs?: number;
  /** Reads why the host refused, where it says more than a status. */
  readRefusal?(response: IncomingMessage): OtError | Promise<OtError>;
}

/** A host has to send this much in each `timeoutMs`, so that it cannot hold a follower with a trickle. */
const PROGRESS_BYTES = 16_384;

async function collect(stream: Readable, limit: number, onProgress?: () => void): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let [length, reported] = [0, 0];
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > limit) throw new OtError('INTEGRITY', `is longer than the ${limit} bytes that it may have`);
    chunks.push(chunk);
    if (length - reported < PROGRESS_BYTES) continue;
    reported = length;
    onProgress?.();
  }
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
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

function refusalOf({ statusCode: status = 0 }: IncomingMessage): OtError {
  if (status === 404) return new OtError('NOT_FOUND', 'the host has no such file');
  if (status === 401 || status === 403) return new OtError('UNAUTHORIZED', `the host refuses to serve it (${status})`);
  const advice = status >= 300 && status < 400 ? '; redirects are not followed, so give the final URL' : '';
  return new OtError('UNREACHABLE', `the host answered with status ${status}${advice}`);
}

/** The URL's query goes with every request, as a signed URL needs. It and any password stay out of errors. */
export function urlSource(folder: URL, options: UrlOptions = {}): Source {
  const { headers, ca, timeoutMs = DEFAULT_TIMEOUT_MS, readRefusal = refusalOf } = options;

  async function get(url: URL, fileName: string, limit: number, scope: Scope): Promise<Uint8Array> {
    const silence = scope.endAfter(timeoutMs, () => new OtError('TIMEOUT', `the host was silent for ${timeoutMs} ms`));
    const request = (url.protocol === 'https:' ? https : http).get(url, {
      ca: ca?.(),
      headers: {
        ...(fileName === POINTER && { 'cache-control': 'no-cache' }),
        ...(typeof headers === 'function' ? headers(fileName) : headers),
      },
    });
    scope.defer(() => request.destroy());
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request.on('response', resolve).on('error', reject),
    );
    if (response.statusCode !== 200) throw await readRefusal(response);
    return collect(response, limit, () => silence.restart());
  }

  return {
    async read(fileName, limit, signal) {
      const url = new URL(folder);
      url.pathname = `${url.pathname.replace(/\/$/, '')}/${fileName}`;
      const scope = new Scope();
      scope.follow(signal);
      try {
        return await scope.race(get(url, fileName, limit, scope));
      } catch (cause) {
        signal?.throwIfAborted();
        const code = cause instanceof OtError ? cause.code : 'UNREACHABLE';
        const why = (cause as Error).message || (cause as NodeJS.ErrnoException).code;
        throw new OtError(code, `${url.origin}${url.pathname}: ${why}`, undefined, { cause });
      } finally {
        scope.end();
      }
    },
  };
}

/** A folder's path, or a file:, http: or https: URL of one. */
export function sourceOf(source: string | URL): Source {
  const isUrl = source instanceof URL || (typeof source === 'string' && /^[a-z][\w+.-]+:\/\//i.test(source));
  if (isUrl && URL.canParse(`${source}`)) {
    const url = new URL(source);
    if (url.protocol === 'file:') return folderSource(checkPath(url));
    if (url.protocol === 'http:' || url.protocol === 'https:') return urlSource(url);
  }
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
