import type { Channel } from '../channel/channel.js';
import { loadReceiverKernels } from '../kernels/generated/receiver.js';
import type { ServerRole } from '../rpc/messages.js';
import { toHex } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';

export interface ServerKeys {
  /** Of the first key. */
  fingerprint: string;
  seal(channel: Channel, role: ServerRole): Promise<Channel>;
}

/** A server sends all its public keys in one frame. */
const MAX_KEYS = 8;

/** A key is the X-Wing seed, in hex. libsodium.js is loaded only by servers that have one. */
export async function loadKeys(keys: string[]): Promise<ServerKeys> {
  if (keys.length > MAX_KEYS) throw new RangeError(`a server takes at most ${MAX_KEYS} keys`);
  if (!keys.every((key) => /^[\da-f]{64}$/i.test(key))) {
    throw new TypeError('key must be 64 hex digits, as "helix-ot keygen" writes');
  }
  const [kernels, seal] = await Promise.all([loadReceiverKernels(), import('../rpc/seal.js')]);
  const pairs = await Promise.all(keys.map((key) => seal.keyPairOf(Buffer.from(key, 'hex'))));
  return {
    fingerprint: seal.fingerprintOf(kernels, pairs[0].publicKey),
    seal: (channel, role) => seal.sealAsServer(kernels, channel, role, pairs),
  };
}

/** A new key for sealed links. The server keeps `key` secret, and receivers pin `fingerprint`. */
export async function generateKey(): Promise<{ key: string; fingerprint: string }> {
  const key = toHex(randomBytes(32));
  return { key, fingerprint: (await loadKeys([key])).fingerprint };
}
