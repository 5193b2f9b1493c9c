// Turns "which range holds this address?" into one lookup by index. The server and the page both use this file.
import ipaddr from 'ipaddr.js';

/** A lookup starts again if the table is replaced under it. */
const MAX_TRIES = 3;

/** @typedef {[first: string, last: string, country: string]} Range Both ends belong to it. */

/**
 * An address as text that sorts as addresses do: "4" or "6", and then its bits. A network is a prefix of that text.
 * @param {string} address
 * @returns {string | undefined} Nothing for text that is no address.
 */
export function bitsOf(address) {
  // Browsers and libraries disagree on short forms such as 10.1 and 010.0.0.1, so those are refused.
  if (!(address.includes(':') ? ipaddr.IPv6.isValid(address) : ipaddr.IPv4.isValidFourPartDecimal(address))) return;
  const bytes = ipaddr.process(address).toByteArray();
  return (bytes.length === 4 ? '4' : '6') + bytes.map((byte) => byte.toString(2).padStart(8, '0')).join('');
}

/**
 * Halves the address space until no prefix meets more than `most` ranges. Fixed prefixes would not do: a few networks hold
 * most of the ranges, and every lookup costs as much as the largest bucket. Each address falls under exactly one prefix.
 * @param {{ first: string, last: string, range: Range }[]} spans The ranges with the bits of their ends. None may overlap.
 * @param {number} most
 */
export function bucketsOf(spans, most) {
  /** @type {(prefix: string, candidates: typeof spans) => { prefix: string, ranges: Range[] }[]} */
  const split = (prefix, candidates) => {
    const { length } = prefix;
    const met = candidates.filter(
      ({ first, last }) => first.slice(0, length) <= prefix && prefix <= last.slice(0, length),
    );
    if (met.length <= most) return [{ prefix, ranges: met.map(({ range }) => range) }];
    return [...split(`${prefix}0`, met), ...split(`${prefix}1`, met)];
  };
  return [...split('4', spans), ...split('6', spans)];
}

/**
 * Fetches the address's bucket, and searches it here. An address in no range has a bucket too, so it looks like any other.
 * @param {import('helix-ot').Receiver<Range[]>} receiver
 * @param {string} bits
 */
export async function findRange(receiver, bits) {
  for (let tries = 1; ; tries++) {
    const { metadata, version } = await receiver.refresh();
    const { prefixes } = /** @type {{ prefixes: string[] }} */ (metadata);
    const index = prefixes.findIndex((prefix) => bits.startsWith(prefix));
    try {
      // The index means this bucket only in the version that the prefixes came from.
      const bucket = await receiver.get(index, { version });
      return bucket.find(([first, last]) => `${bitsOf(first)}` <= bits && bits <= `${bitsOf(last)}`);
    } catch (error) {
      const { code } = /** @type {import('helix-ot').OtError} */ (error);
      if (code !== 'TABLE_CHANGED' || tries === MAX_TRIES) throw error;
    }
  }
}
