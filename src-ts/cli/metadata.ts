// Reads the file of `--metadata`.
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { onFile } from '../files/disk.js';
import { checkLength } from '../records/limits.js';
import { encodeMetadata } from '../replica/build/metadata.js';
import { OtError } from '../util/errors.js';

/** This is more than metadata may hold, since a file's white space is dropped. */
const MAX_FILE_BYTES = 2 ** 20;

export function readMetadata(path: string | undefined): Promise<unknown> | undefined {
  if (path === undefined) return undefined;
  return onFile(path, async () => {
    const bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
    checkLength(bytes.length, MAX_FILE_BYTES, () => 'a file of metadata');
    try {
      const metadata = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
      encodeMetadata(metadata);
      return metadata;
    } catch (error) {
      throw error instanceof OtError ? error : new OtError('BAD_TABLE', 'is not valid JSON');
    }
  });
}
