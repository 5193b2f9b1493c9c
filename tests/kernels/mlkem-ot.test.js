import { createHash } from 'node:crypto';
import { shake128 } from '@noble/hashes/sha3.js';
import { ml_kem768 } from '@noble/post-quantum/ml-kem.js';
import { describe, expect, test } from 'vitest';
import { loadKemotKernels } from '../../src-ts/kernels/generated/kemot.js';
import { BACKENDS } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';
import {
  decode,
  encode,
  join,
  keyOf,
  modelFinish,
  modelReply,
  modelRequest,
  parseRequest,
  Q,
  split,
} from '../support/mlkem.js';

const blank = (count, ...sizes) => sizes.map((size) => misaligned(new Uint8Array(count * size)));
const packBits = (bits) => encode([...bits, ...Array(7 - ((bits.length + 7) % 8)).fill(0)], 1);
const distinct = (keys) => new Set(keys.map(hex)).size;

/** A secret key of ML-KEM with the secret (1, 0, 0), whose t is then the first column of its matrix. */
function firstColumnKey(rho) {
  const column = [0, 1, 2].flatMap((row) =>
    decode(shake128(join([rho, Uint8Array.of(0, row)]), { dkLen: 840 }))
      .filter((x) => x < Q)
      .slice(0, 256),
  );
  const publicKey = join([encode(column), rho]);
  const s = encode(Array.from({ length: 768 }, (_, i) => Number(i < 256 && i % 2 === 0)));
  const secretKey = join([s, publicKey, createHash('sha3-256').update(publicKey).digest(), new Uint8Array(32)]);
  return { publicKey, secretKey };
}

describe.each(BACKENDS)('Masny-Rindal on ML-KEM, on %s', async (backend) => {
  const kernels = await loadKemotKernels(backend);
  const random = seeded('ml-kem ot');
  const sid = random(32);

  function request(bits, randomness = random(2112 * bits.length)) {
    const [requests, state] = blank(bits.length, 2336, 2400);
    kernels.mlkemOtRequest(requests, state, sid, packBits(bits), misaligned(randomness), bits.length, 0);
    return { requests, state };
  }

  function reply(requests, coins, id = sid) {
    const count = requests.length / 2336;
    const [replies, ...keys] = blank(count, 2176, 16, 16);
    const status = kernels.mlkemOtReply(replies, ...keys, id, requests, coins ?? random(64 * count), count, 0);
    return { status, replies, keys: keys.map((column) => split(column, 16)) };
  }

  function finish(bits, { requests, state }, replies) {
    const [keys] = blank(bits.length, 16);
    kernels.mlkemOtFinish(keys, sid, packBits(bits), state, requests, replies, bits.length, 0);
    return split(keys, 16);
  }

  test.each([1, 2, 3, 4, 11])('%i transfers match the model byte for byte', (count) => {
    const bits = Array.from(random(count), (byte) => byte & 1);
    const [randomness, coins] = [split(random(2112 * count), 2112), split(random(64 * count), 64)];
    const first = bits.map((bit, i) => modelRequest(sid, i, bit, randomness[i]));
    const second = first.map(({ request }, i) => modelReply(sid, i, request, coins[i]));

    const receiver = request(bits, join(randomness));
    expect(hex(receiver.requests)).toBe(hex(join(first.map(({ request }) => request))));
    expect(hex(receiver.state)).toBe(hex(join(first.map(({ state }) => state))));
    const { status, replies, keys } = reply(receiver.requests, join(coins));
    expect(status).toBe(0);
    expect(hex(replies)).toBe(hex(join(second.map(({ reply }) => reply))));
    expect(keys).toEqual([0, 1].map((b) => second.map(({ keys }) => keys[b])));
    expect(finish(bits, receiver, replies)).toEqual(bits.map((bit, i) => keys[bit][i]));
  });

  test('a decoy matches the model where every carry, or only the lowest bit, matters', () => {
    const bytesOf = (x) => Uint8Array.from({ length: 32 }, (_, i) => Number((x >> BigInt(8 * i)) & 255n));
    const justBelow = (digits) => ((1n << 256n) * 1234n) / BigInt(Q) ** BigInt(digits);
    const edges = [0n, (1n << 256n) - 1n, ...[1, 2, 7, 12].flatMap((n) => [justBelow(n), justBelow(n) + 1n])];
    const randomness = random(2112);
    randomness.set(join(edges.map(bytesOf)), 64);
    expect(hex(request([1], randomness).requests)).toBe(hex(modelRequest(sid, 0, 1, randomness).request));
  });

  test('repeated requests with equal halves and equal coins give different keys, and another sid changes all', () => {
    const { rho, r } = parseRequest(request([0]).requests);
    const requests = join(Array(5).fill(join([rho, r[0], r[0]])));
    const keys = [sid, random(32)].flatMap((id) => reply(requests, new Uint8Array(5 * 64), id).keys.flat());
    expect(distinct(keys)).toBe(20);
  });

  test('a number of q or more names its transfer, and nothing is written', () => {
    const requests = split(request([0, 1, 0, 1, 1]).requests, 2336);
    for (const [i, at] of [0, 767, 768, 1001, 1535].entries()) {
      const altered = (value) => {
        const numbers = decode(requests[i].subarray(32)).with(at, value);
        return join(requests.with(i, join([requests[i].subarray(0, 32), encode(numbers)])));
      };
      expect(reply(altered(Q - 1)).status).toBe(0);
      for (const value of [Q, 4095]) {
        const { status, replies, keys } = reply(altered(value));
        expect(status).toBe(-1 - i);
        expect(join([replies, ...keys.flat()]).some(Boolean)).toBe(false);
      }
    }
  });

  test('an array of the wrong length is refused', () => {
    const receiver = request([0, 1]);
    expect(() => finish([0, 1], receiver, random(2 * 2176 - 1))).toThrow(RangeError);
    expect(() => reply(receiver.requests, random(64))).toThrow(RangeError);
    expect(() => reply(receiver.requests, undefined, random(31))).toThrow(RangeError);
  });

  test('spoiling either ciphertext spoils the key for both choices, silently', () => {
    const bits = [0, 0, 1, 1];
    const receiver = request(bits);
    const { replies, keys } = reply(receiver.requests);
    for (const i of bits.keys()) replies[2176 * i + 1088 * (i % 2)] ^= 1;
    const [states, requests] = [split(receiver.state, 2400), split(receiver.requests, 2336)];
    const got = finish(bits, receiver, replies);
    expect(got).toEqual(
      split(replies, 2176).map((bad, i) => modelFinish(sid, i, bits[i], states[i], requests[i], bad)),
    );
    expect(distinct([...got, ...keys.flat()])).toBe(12);
  });

  test.each([0, 1])('both halves of a request are uniform mod q when the choice is %i', (choice) => {
    const requests = split(request(Array(64).fill(choice)).requests, 2336).map(parseRequest);
    for (const half of [0, 1]) {
      const numbers = requests.flatMap(({ r }) => decode(r[half]));
      const counts = Array(4096).fill(0);
      for (const x of numbers) counts[x]++;
      expect(counts.slice(Q).some(Boolean)).toBe(false);
      const mean = numbers.length / Q;
      const chiSquared = counts.slice(0, Q).reduce((sum, count) => sum + (count - mean) ** 2 / mean, 0);
      expect(Math.abs(chiSquared - (Q - 1))).toBeLessThan(5 * Math.sqrt(2 * (Q - 1)));
    }
  });

  test('a request of zeros, with rho a hash of zeros, is opened on neither branch by the secret (1, 0, 0)', () => {
    const zeros = new Uint8Array(1152);
    for (const hash of ['sha3-256', 'shake256']) {
      const rho = createHash(hash).update(zeros).digest();
      const { publicKey, secretKey } = firstColumnKey(rho);
      const control = ml_kem768.encapsulate(publicKey, random(32));
      expect(ml_kem768.decapsulate(control.cipherText, secretKey)).toEqual(control.sharedSecret);

      const requests = join([rho, zeros, zeros]);
      const { replies, keys } = reply(requests);
      const guesses = split(replies, 1088).map((ciphertext, b) =>
        keyOf(sid, 0, b, requests, replies, ml_kem768.decapsulate(ciphertext, secretKey)),
      );
      expect(distinct([...guesses, ...keys.flat()])).toBe(4);
    }
  });
});
