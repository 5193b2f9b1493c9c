// Decks as src-c/deck/*.h defines them, slowly, sharing nothing with the kernels.
import { createCipheriv } from 'node:crypto';

const POLYVAL_MODULUS = (1n << 128n) | (1n << 127n) | (1n << 126n) | (1n << 121n) | 1n;

const toNumber = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
const toBlock = (number) => Buffer.from(number.toString(16).padStart(32, '0'), 'hex').reverse();

/** a * b * x^-128, a bit at a time. */
function dot(a, b) {
  let sum = 0n;
  for (let bit = 0n; bit < 128n; bit++) {
    if ((b >> bit) & 1n) sum ^= a;
    sum = (sum & 1n ? sum ^ POLYVAL_MODULUS : sum) >> 1n;
  }
  return sum;
}

export function polyval(key, message) {
  let sum = 0n;
  for (let at = 0; at < message.length; at += 16)
    sum = dot(sum ^ toNumber(message.subarray(at, at + 16)), toNumber(key));
  return toBlock(sum);
}

/** Bytes of the AES-256-CTR stream, from any offset. */
export function stream(key, offset, length) {
  const cipher = createCipheriv('aes-256-ctr', key, toBlock(BigInt(Math.floor(offset / 16))).reverse());
  return cipher.update(Buffer.alloc((offset % 16) + length)).subarray(offset % 16);
}

export function entry({ padKey, tagKey }, row, index, position) {
  const tag = polyval(tagKey, Buffer.concat([row, Buffer.alloc(-row.length & 15), toBlock(BigInt(index))]));
  const pad = stream(padKey, position * (row.length + 16), row.length + 16);
  return Buffer.concat([row, tag]).map((byte, i) => byte ^ pad[i]);
}

export function helixOrder(n, shift, position) {
  let block = 1;
  while ((n / block) % 2 === 0) block *= 2;
  const high = (Math.floor(position / block) + Math.floor(shift / block)) % (n / block);
  return high * block + ((position % block) ^ (shift % block));
}

/** Draws below a bound from an iterator of words. */
function draw(words, bound) {
  for (;;) {
    const product = BigInt(words.next().value) * BigInt(bound);
    if (Number(product & 0xffffffffn) >= 2 ** 32 % bound) return Number(product >> 32n);
  }
}

export function shuffle(n, random) {
  const words = random.values();
  const order = [];
  for (let i = 0; i < n; i++) {
    const j = draw(words, i + 1);
    order[i] = order[j];
    order[j] = i;
  }
  return order;
}

function* streamWords(key) {
  for (let offset = 0; ; offset += 65_536) yield* new Uint32Array(Uint8Array.from(stream(key, offset, 65_536)).buffer);
}

/** Returns the function from a position to its index. */
export function feistelOrder(n, key) {
  const a = 2 ** Math.ceil(Math.ceil(Math.log2(n)) / 2);
  const b = Math.ceil(n / a);
  const words = streamWords(key);
  const table = (length, bound) => Array.from({ length }, () => draw(words, bound));
  const pairs = Array.from({ length: 6 }, () => [table(b, a), table(a, b)]);
  return (position) => {
    let [hi, lo] = [Math.floor(position / a), position % a];
    do {
      for (const [f, g] of pairs) {
        lo = (lo + f[hi]) % a;
        hi = (hi + g[lo]) % b;
      }
    } while (hi * a + lo >= n);
    return hi * a + lo;
  };
}
