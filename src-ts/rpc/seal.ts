// Sealed links: X-Wing to a pinned key, then libsodium's secretstream each way. Imported only when a link is sealed.
import sodium, { type StateAddress } from 'libsodium-wrappers';
import type { Channel } from '../channel/channel.js';
import { concat, toHex, wipe } from '../util/bytes.js';
import { OtError, type Party } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { type Hasher, xof } from '../util/xof.js';
import { codecOf, type MessageOf } from './codec.js';
import { expectType, LINK_MESSAGES, type OfType, type ServerRole } from './messages.js';

export const SEAL_MESSAGES = {
  error: LINK_MESSAGES.error,
  key: [13, { fresh: 32, publicKeys: 'rest' }],
  encapsulation: [14, { keyIndex: 'u32', ciphertext: 1120, header: 24 }],
  sealed: [15, { header: 24 }],
} as const;

type MessageType = keyof typeof SEAL_MESSAGES;
type Message<T extends MessageType> = OfType<MessageOf<typeof SEAL_MESSAGES>, T>;

const { encode, decode } = codecOf(SEAL_MESSAGES);

export interface KeyPair {
  publicKey: Uint8Array;
  privateKey: Uint8Array;
}

const STATE_BYTES = 52;
const PUBLIC_KEY_BYTES = 1216;

/** Under React Native the module is empty: package.json leaves it out, since Hermes cannot even parse it. */
const sodiumReady = (): Promise<void> =>
  (sodium.ready ?? Promise.reject()).catch((cause) => {
    const message = 'a sealed link needs libsodium.js, which cannot compile its WebAssembly here';
    throw new OtError('UNSUPPORTED', message, undefined, { cause });
  });

export async function keyPairOf(seed: Uint8Array): Promise<KeyPair> {
  await sodiumReady();
  return sodium.crypto_kem_xwing_seed_keypair(seed);
}

export const fingerprintOf = (kernels: Hasher, publicKey: Uint8Array): string =>
  toHex(xof(kernels, 32, 'lookup1/fingerprint', publicKey));

const receiveType = async <T extends MessageType>(channel: Channel, from: Party, type: T): Promise<Message<T>> =>
  expectType(decode(await channel.receive(), from).message, from, type);

/** The server's fresh bytes are in both keys, so a recorded opening is useless on another link. */
function linkKeys(
  kernels: Hasher,
  role: ServerRole,
  secret: Uint8Array,
  { publicKey, fresh, ciphertext }: Record<'publicKey' | 'fresh' | 'ciphertext', Uint8Array>,
): Record<'toServer' | 'toReceiver', Uint8Array> {
  const keys = xof(kernels, 64, 'lookup1/seal', role, secret, publicKey, fresh, ciphertext);
  wipe(secret);
  return { toServer: keys.subarray(0, 32), toReceiver: keys.subarray(32) };
}

/** A stream's state lives in libsodium's memory, and its wrappers offer no way to free one. */
function freeState(state: StateAddress): void {
  const { libsodium } = sodium as unknown as { libsodium: { HEAPU8: Uint8Array; _free(address: number): void } };
  const address = state as unknown as number;
  libsodium.HEAPU8.fill(0, address, address + STATE_BYTES);
  libsodium._free(address);
}

function sealed(channel: Channel, from: Party, outgoing: StateAddress, incoming: StateAddress): Channel {
  let open = true;
  const checkOpen = (): void => {
    if (!open) throw new OtError('CLOSED', 'the sealed link is closed', from);
  };
  return {
    send(message) {
      checkOpen();
      return channel.send(sodium.crypto_secretstream_xchacha20poly1305_push(outgoing, message, null, 0));
    },
    async receive(signal) {
      const frame = await channel.receive(signal);
      checkOpen();
      const opened =
        frame.length >= sodium.crypto_secretstream_xchacha20poly1305_ABYTES &&
        sodium.crypto_secretstream_xchacha20poly1305_pull(incoming, frame, null);
      if (!opened) throw new OtError('INTEGRITY', `a message on the sealed link to the ${from} was altered`, from);
      return opened.message;
    },
    close() {
      if (open) [outgoing, incoming].forEach(freeState);
      open = false;
      channel.close();
    },
  };
}

/** The receiver's side. Sends nothing unless one of the server's keys has a pinned fingerprint. */
export async function sealAsReceiver(
  kernels: Hasher,
  channel: Channel,
  role: ServerRole,
  pins: readonly string[],
): Promise<Channel> {
  await sodiumReady();
  const { fresh, publicKeys } = await receiveType(channel, role, 'key');
  const offered = Array.from({ length: publicKeys.length / PUBLIC_KEY_BYTES }, (_, i) =>
    publicKeys.subarray(i * PUBLIC_KEY_BYTES, (i + 1) * PUBLIC_KEY_BYTES),
  );
  const keyIndex = offered.findIndex((key) => pins.includes(fingerprintOf(kernels, key)));
  if (keyIndex < 0) throw new OtError('UNAUTHORIZED', `the ${role}'s key does not have the pinned fingerprint`, role);
  const publicKey = offered[keyIndex];
  const { ciphertext, sharedSecret } = sodium.crypto_kem_xwing_enc_deterministic(publicKey, randomBytes(64));
  const { toServer, toReceiver } = linkKeys(kernels, role, sharedSecret, { publicKey, fresh, ciphertext });
  const { state, header } = sodium.crypto_secretstream_xchacha20poly1305_init_push(toServer);
  try {
    await channel.send(encode(0, { type: 'encapsulation', keyIndex, ciphertext, header }));
    const reply = await receiveType(channel, role, 'sealed');
    return sealed(
      channel,
      role,
      state,
      sodium.crypto_secretstream_xchacha20poly1305_init_pull(reply.header, toReceiver),
    );
  } catch (error) {
    freeState(state);
    throw error;
  } finally {
    wipe(toServer, toReceiver);
  }
}

export async function sealAsServer(
  kernels: Hasher,
  channel: Channel,
  role: ServerRole,
  pairs: readonly KeyPair[],
): Promise<Channel> {
  const fresh = randomBytes(32);
  channel.send(encode(0, { type: 'key', fresh, publicKeys: concat(pairs.map(({ publicKey }) => publicKey)) }));
  const { keyIndex, ciphertext, header: theirHeader } = await receiveType(channel, 'peer', 'encapsulation');
  if (keyIndex >= pairs.length) throw new OtError('BAD_MESSAGE', 'the peer chose a key that was not offered', 'peer');
  const { publicKey, privateKey } = pairs[keyIndex];
  const secret = sodium.crypto_kem_xwing_dec(ciphertext, privateKey);
  const { toServer, toReceiver } = linkKeys(kernels, role, secret, { publicKey, fresh, ciphertext });
  const { state, header } = sodium.crypto_secretstream_xchacha20poly1305_init_push(toReceiver);
  const incoming = sodium.crypto_secretstream_xchacha20poly1305_init_pull(theirHeader, toServer);
  wipe(toServer, toReceiver);
  channel.send(encode(0, { type: 'sealed', header }));
  return sealed(channel, 'peer', state, incoming);
}
