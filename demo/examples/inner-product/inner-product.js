// A private inner product of 32-bit integers.
//
// `multiply` gives each side a random-looking share of every product. The server reveals only the sum of its shares, so
// the client learns only the total.
import { OtReceiver, OtSender } from 'helix-ot/ot';

/** @import { Channel } from 'helix-ot/ot' */

/** @param {BigUint64Array} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0n);

/**
 * @param {Channel} channel
 * @param {bigint} number
 */
const say = (channel, number) => channel.send(new Uint8Array(BigUint64Array.of(number).buffer));

/** @param {Channel} channel */
const hear = async (channel) =>
  new BigUint64Array(new Uint8Array(await channel.receive(AbortSignal.timeout(30_000))).buffer)[0];

/**
 * Negative numbers wrap modulo 2^64, which leaves their products right.
 * @param {number[]} numbers
 */
export function toVector(numbers) {
  if (numbers.some((number) => number !== (number | 0))) throw new RangeError('every number must be a 32-bit integer');
  return BigUint64Array.from(numbers, BigInt);
}

/**
 * @param {Channel} channel
 * @param {BigUint64Array} weights
 */
export async function answerInnerProduct(channel, weights) {
  await say(channel, BigInt(weights.length));
  const sender = await OtSender.setup(channel);
  await say(channel, sum(await sender.multiply(weights).finally(() => sender.close())));
}

/**
 * @param {Channel} channel Closed at the end.
 * @param {number[]} numbers
 */
export async function askInnerProduct(channel, numbers) {
  try {
    const vector = toVector(numbers);
    // The sum is taken modulo 2^64, and a weight may be as large as 2^31.
    if (numbers.reduce((total, number) => total + Math.abs(number), 0) >= 2 ** 32) {
      throw new RangeError(
        'the result could overflow: without their signs, your numbers must add up to less than 2^32',
      );
    }
    const length = await hear(channel);
    if (length !== BigInt(vector.length)) throw new RangeError(`the server needs ${length} numbers`);
    const receiver = await OtReceiver.setup(channel);
    const shares = await receiver.multiply(vector).finally(() => receiver.close());
    return BigInt.asIntN(64, sum(shares) + (await hear(channel)));
  } finally {
    channel.close();
  }
}
