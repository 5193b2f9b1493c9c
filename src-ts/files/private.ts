// The JSON files that hold keys, which only their owner may read.
import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { utf8 } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { replaceFile, syncFolder } from './atomic.js';
import { onFile } from './disk.js';

/** The format of every file in the private state. */
const STATE_FORMAT = 1;
export const PRIVATE_MODE = 0o600;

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
