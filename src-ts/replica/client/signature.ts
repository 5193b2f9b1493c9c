// With one server nobody confirms the version, so a receiver can accept only what the publisher signed.
import '../../lookup/preloaded.js';
import { loadCurve25519Kernels } from '../../kernels/generated/curve25519.js';
import type { Settings } from '../../lookup/method.js';
import type { Message } from '../../lookup/wire.js';
import { fromHex, toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { signedBytesOf } from '../format/files.js';
import type { Table } from './steps.js';

/** @throws {@link OtError} `INTEGRITY` unless one of the publisher's keys signed the version. */
export type SignatureCheck = (table: Table, announcement: Message<'replica'>) => void;

export async function loadSignatureCheck({ publisherKey = [], backend }: Settings): Promise<SignatureCheck> {
  const kernels = await loadCurve25519Kernels(backend);
  const keys = [publisherKey].flat().map(fromHex);
  return ({ manifest: { name, sequence }, info: { version } }, { file, signature }) => {
    const signed = signedBytesOf({ name, sequence, version, file: toHex(file) });
    if (keys.some((key) => kernels.ed25519Verify(key, signed, signed.length, signature) === 0)) return;
    throw new OtError('INTEGRITY', "the sender's version of the table was not signed with publisherKey", 'sender');
  };
}
