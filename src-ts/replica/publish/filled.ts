// Remembers which record each position of a table without keys has had under one table key, as `rebuild` marks them.
// The file is the marks' SHA-256, and then the marks. Without it, any record but the last version's takes a new key.
import { createHash } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { replaceFile, syncFolder } from '../../files/atomic.js';
import { onFile } from '../../files/disk.js';
import { PRIVATE_MODE } from '../../files/private.js';
import { HASH_BYTES } from '../format/manifest.js';

const checksumOf = (marks: Uint8Array): Buffer => createHash('sha256').update(marks).digest();

export async function readFilled(path: string): Promise<Uint8Array | undefined> {
  const bytes = await readFile(path).catch(() => new Uint8Array());
  const marks = bytes.subarray(HASH_BYTES);
  return checksumOf(marks).equals(bytes.subarray(0, HASH_BYTES)) ? marks : undefined;
}

export async function writeFilled(path: string, marks: Uint8Array | undefined): Promise<void> {
  if (!marks) return onFile(path, () => rm(path, { force: true }));
  await replaceFile(path, [checksumOf(marks), marks], PRIVATE_MODE);
  await syncFolder(dirname(path));
}
