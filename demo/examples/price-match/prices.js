// Whether a buyer's highest price meets a seller's lowest. Neither learns anything else.
import { Circuit, Party } from 'helix-ot/2pc';

const BITS = 32;

/** Bristol Fashion for buyer >= seller. From the lowest bit up, the carry says whether that holds for the bits so far. */
function comparison() {
  /** @type {string[]} */
  const gates = [];
  /** @type {(kind: string, ...inputs: number[]) => number} */
  const gate = (kind, ...inputs) => {
    const wire = 2 * BITS + gates.length;
    gates.push(`${inputs.length} 1 ${inputs.join(' ')} ${wire} ${kind}`);
    return wire;
  };
  let carry = gate('EQ', 1);
  for (let buyer = 0; buyer < BITS; buyer++) {
    // Where the two bits differ, the buyer's becomes the carry.
    const differ = gate('XOR', buyer, BITS + buyer);
    carry = gate('XOR', carry, gate('AND', differ, gate('XOR', buyer, carry)));
  }
  return [`${gates.length} ${2 * BITS + gates.length}`, `2 ${BITS} ${BITS}`, '1 1', ...gates].join('\n');
}

/** @param {string} text A price such as 1250 or 19.99. */
export function toCents(text) {
  const [, whole, fraction = ''] = /^(\d+)(?:\.(\d\d?))?$/.exec(text.trim()) ?? [];
  if (!whole) throw new RangeError('write the price in digits, such as 1250 or 19.99');
  const cents = BigInt(whole + fraction.padEnd(2, '0'));
  if (cents > 4_000_000_000n) throw new RangeError('the price must be at most 40000000');
  return cents;
}

/**
 * Waits for as long as the other side takes to enter its price.
 * @param {import('helix-ot/ot').Channel} channel
 * @param {'buyer' | 'seller'} role
 * @param {bigint} cents
 */
export async function pricesMeet(channel, role, cents) {
  const party = await Party.setup(channel, { party: role === 'buyer' ? 0 : 1, startTimeoutMs: Infinity });
  const inputs = role === 'buyer' ? [cents, undefined] : [undefined, cents];
  const [meet] = await party.run(Circuit.parse(comparison()), inputs).finally(() => party.close());
  return meet === 1n;
}
