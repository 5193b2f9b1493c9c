// The file of table keys. The publisher writes it, and each sender needs a copy.

import { readPrivate, writePrivate } from '../../files/private.js';
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { VoprfKey, VoprfServer } from '../../voprf/server.js';
import { isHash } from '../format/files.js';

/** Oldest first. */
export async function readTableKeys(voprf: VoprfServer, path: string): Promise<VoprfKey[]> {
  const { keys } = await readPrivate<{ keys: string[] }>(
    path,
    ({ keys }) => Array.isArray(keys) && keys.length > 0 && keys.every(isHash),
  );
  try {
    return keys.map((key) => voprf.importKey(new Uint8Array(Buffer.from(key, 'hex'))));
  } catch {
    throw new OtError('BAD_TABLE', `${path}: holds a key that is not valid`);
  }
}

export const writeTableKeys = (path: string, keys: VoprfKey[]): Promise<void> =>
  writePrivate(path, { keys: keys.map(({ secretKey }) => toHex(secretKey)) });

export function findTableKey(keys: VoprfKey[], publicKey: Uint8Array, path: string): VoprfKey {
  const key = keys.find((candidate) => toHex(candidate.publicKey) === toHex(publicKey));
  if (key) return key;
  throw new OtError('NOT_FOUND', `${path}: lacks the key of the published version; it must be the publisher's latest`);
}

export const readTableKey = async (voprf: VoprfServer, path: string, publicKey: Uint8Array): Promise<VoprfKey> =>
  findTableKey(await readTableKeys(voprf, path), publicKey, path);
