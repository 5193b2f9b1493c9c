// A private inner product of 32-bit integers, modulo 2^64, by Gilboa's multiplication (Crypto 1999).
//
// For each bit of each of the client's numbers, the server offers a fresh random r, or r plus that bit's share of the
// product. The client picks by its bit and adds up. The server then reveals the sum of its r, and so only the total.
import { OtReceiver, OtSender } from 'helix-ot/ot';

/** @import { Channel } from 'helix-ot/ot' */

const BITS = 32;
const SHARE_BYTES = 8;

/** @param {ArrayBufferView} numbers */
const bytesOf = (numbers) => new Uint8Array(numbers.buffer);

/** @param {Uint8Array} bytes */
const aligned = (bytes) => new Uint8Array(bytes).buffer;

/** @param {BigUint64Array} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0n);

/** @param {number[]} numbers */
export function toVector(numbers) {
  const vector = Int32Array.from(numbers);
  if (numbers.some((number, i) => number !== vector[i])) throw new RangeError('every number must be a 32-bit integer');
  return vector;
}

/**
 * @param {Channel} channel
 * @param {Int32Array} weights
 */
export async function answerInnerProduct(channel, weights) {
  await channel.send(bytesOf(Uint32Array.of(weights.length)));
  const sender = await OtSender.setup(channel);
  try {
    const masks = new BigUint64Array(weights.length * BITS);
    for (let at = 0; at < masks.length; at += BITS) crypto.getRandomValues(masks.subarray(at, at + BITS));
    const shifted = masks.map((mask, at) => {
      const share = BigInt(weights[Math.floor(at / BITS)]) << BigInt(at % BITS);
      return at % BITS === BITS - 1 ? mask - share : mask + share; // The sign bit counts negatively.
    });
    await sender.send(bytesOf(masks), bytesOf(shifted), SHARE_BYTES);
    await channel.send(bytesOf(BigUint64Array.of(sum(masks))));
  } finally {
    sender.close();
  }
}

/**
 * @param {Channel} channel Closed at the end.
 * @param {number[]} numbers
 */
export async function askInnerProduct(channel, numbers) {
  const hear = async () => aligned(await channel.receive(AbortSignal.timeout(30_000)));
  let receiver;
  try {
    const vector = toVector(numbers);
    const [length] = new Uint32Array(await hear());
    if (length !== vector.length) throw new RangeError(`the server needs ${length} numbers`);
    receiver = await OtReceiver.setup(channel);
    // The bytes of the vector are already its bits, lowest first.
    const shares = await receiver.receive(bytesOf(vector), length * BITS, SHARE_BYTES);
    const [masks] = new BigUint64Array(await hear());
    return BigInt.asIntN(64, sum(new BigUint64Array(aligned(shares))) - masks);
  } finally {
    receiver?.close();
    channel.close();
  }
}
