// The publisher's Ed25519 signature on a pointer.
import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import { OtError } from '../../util/errors.js';
import { POINTER, type Pointer, signedBytesOf } from '../format/files.js';

/** RFC 8410's encodings of the two keys, up to the 32 bytes that end them. */
const PRIVATE_PREFIX = '302e020100300506032b657004220420';
const PUBLIC_PREFIX = '302a300506032b6570032100';

export class SigningKey {
  /** The public half, in hex. */
  readonly publisherKey: string;
  readonly #key: KeyObject;

  /** `seed` is 32 secret bytes, in hex. */
  constructor(seed: string) {
    this.#key = createPrivateKey({ key: Buffer.from(PRIVATE_PREFIX + seed, 'hex'), format: 'der', type: 'pkcs8' });
    this.publisherKey = createPublicKey(this.#key)
      .export({ format: 'der', type: 'spki' })
      .subarray(-32)
      .toString('hex');
  }

  sign(pointer: Pointer): Pointer {
    return { ...pointer, signature: sign(null, signedBytesOf(pointer), this.#key).toString('hex') };
  }
}

/**
 * Returns the key that signed the pointer.
 * @throws {@link OtError} `INTEGRITY` if none of these did.
 */
export function checkSignature(pointer: Pointer, publisherKeys: string | readonly string[]): string {
  for (const publisherKey of [publisherKeys].flat()) {
    const key = createPublicKey({ key: Buffer.from(PUBLIC_PREFIX + publisherKey, 'hex'), format: 'der', type: 'spki' });
    if (verify(null, signedBytesOf(pointer), key, Buffer.from(pointer.signature ?? '', 'hex'))) return publisherKey;
  }
  throw new OtError('INTEGRITY', `${POINTER} was not signed with this publisher's key`);
}
