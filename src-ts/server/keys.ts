import type { Channel } from '../channel/channel.js';
import { loadReceiverKernels } from '../kernels/generated/receiver.js';
import type { ServerRole } from '../rpc/messages.js';
import { toHex } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';

export interface ServerKey {
  fingerprint: string;
  seal(channel: Channel, role: ServerRole): Promise<Channel>;
}

/** A key is the X-Wing seed, in hex. libsodium.js is loaded only by servers that have one. */
export async function loadKey(key: string): Promise<ServerKey> {
  if (!/^[\da-f]{64}$/i.test(key)) throw new TypeError('key must be 64 hex digits, as "helix-ot keygen" writes');
  const [kernels, seal] = await Promise.all([loadReceiverKernels(), import('../rpc/seal.js')]);
  const pair = await seal.keyPairOf(Buffer.from(key, 'hex'));
  return {
    fingerprint: seal.fingerprintOf(kernels, pair.publicKey),
    seal: (channel, role) => seal.sealAsServer(kernels, channel, role, pair),
  };
}

/** A new key for sealed links. The server keeps `key` secret, and receivers pin `fingerprint`. */
export async function generateKey(): Promise<{ key: string; fingerprint: string }> {
  const key = toHex(randomBytes(32));
  return { key, fingerprint: (await loadKey(key)).fingerprint };
}
