// A channel that the relay beneath it can neither read nor alter, from a secret that only the two tabs have.
import { OtError } from 'helix-ot/2pc';

/** @import { Channel } from 'helix-ot/ot' */

const SALT_BYTES = 32;

/** @param {number} count A message's number, so that one that is dropped, repeated or moved does not open. */
const cipherFor = (count) => ({ name: 'AES-GCM', iv: Uint32Array.of(count, 0, 0) });

/**
 * @param {Channel} relay
 * @param {string} secret
 * @param {0 | 1} side
 * @returns {Promise<Channel>} Once the other side is there.
 */
export async function privateChannel(relay, secret, side) {
  // Fresh salts give each run its own keys, so an earlier run cannot be replayed.
  const ours = crypto.getRandomValues(new Uint8Array(SALT_BYTES));
  await relay.send(ours);
  const theirs = await relay.receive();
  const salt = Uint8Array.from(side === 0 ? [...ours, ...theirs] : [...theirs, ...ours]);
  const root = await crypto.subtle.importKey('raw', new TextEncoder().encode(secret), 'HKDF', false, ['deriveKey']);
  /** @param {number} from */
  const keyFor = (from) => {
    const source = { name: 'HKDF', hash: 'SHA-256', salt, info: Uint8Array.of(from) };
    return crypto.subtle.deriveKey(source, root, { name: 'AES-GCM', length: 256 }, false, ['encrypt', 'decrypt']);
  };
  const [sendingKey, receivingKey] = await Promise.all([keyFor(side), keyFor(1 - side)]);

  let [sent, received] = [0, 0];
  let sending = Promise.resolve();
  return {
    send(message) {
      const sealed = crypto.subtle.encrypt(cipherFor(sent++), sendingKey, message.slice());
      sending = sending.then(async () => relay.send(new Uint8Array(await sealed)));
      return sending;
    },
    async receive(signal) {
      const sealed = await relay.receive(signal);
      const opened = await crypto.subtle.decrypt(cipherFor(received++), receivingKey, sealed.slice()).catch(() => {
        throw new OtError('INTEGRITY', 'a message was altered, or the two links differ');
      });
      return new Uint8Array(opened);
    },
    close() {
      const close = () => relay.close();
      sending.then(close, close);
    },
  };
}
