import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { ml_kem768 } from '@noble/post-quantum/ml-kem.js';
import fc from 'fast-check';
import sodium from 'libsodium-wrappers-sumo';
import { describe, expect, test } from 'vitest';
import { loadMlkemKernels } from '../../src-ts/kernels/generated/mlkem.js';
import { mlKemPrimitives } from '../../src-ts/primitives/mlkem.js';
import { BACKENDS } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';
import { decode, encode, join, Q, split } from '../support/mlkem.js';

await sodium.ready;

const ORACLES = {
  libsodium: {
    keyGen: (seed) => sodium.crypto_kem_mlkem768_seed_keypair(seed),
    encaps: (key, coins) => sodium.crypto_kem_mlkem768_enc_deterministic(key, coins),
    decaps: (key, ciphertext) => sodium.crypto_kem_mlkem768_dec(ciphertext, key),
  },
  noble: {
    keyGen: (seed) => ml_kem768.keygen(seed),
    encaps: (key, coins) => ml_kem768.encapsulate(key, coins),
    decaps: (key, ciphertext) => ml_kem768.decapsulate(ciphertext, key),
  },
};

const shake = (name, outputLength, ...parts) => createHash(name, { outputLength }).update(join(parts)).digest();
const filled = (length, value) => new Uint8Array(length).fill(value);
const terms = (length, term) => Array.from({ length }, (_, i) => term(i));

const backends = await Promise.all(BACKENDS.map(async (name) => [name, mlKemPrimitives(await loadMlkemKernels(name))]));

/** Runs a batch on every back end, and its items one by one on every oracle. Outputs are told apart by size. */
function agree(operation, oracleOperation, items) {
  const listed = (result) =>
    result instanceof Uint8Array ? [result] : Object.values(result).filter(ArrayBuffer.isView);
  const bySize = (result) => listed(result).sort((a, b) => a.length - b.length);
  const columns = (rows) => rows[0].map((_, column) => join(rows.map((row) => row[column])));
  const results = backends.map(([, kem]) => kem[operation](...columns(items).map(misaligned)));
  for (const [oracleName, oracle] of Object.entries(ORACLES)) {
    const expected = columns(items.map((item) => bySize(oracle[oracleOperation](...item)))).map(hex);
    for (const [i, result] of results.entries()) {
      expect(bySize(result).map(hex), `${backends[i][0]} against ${oracleName}`).toEqual(expected);
    }
  }
  return results[0];
}

function keyGen(seeds) {
  const items = seeds.map((seed) => [seed]);
  const { publicKeys, secretKeys } = agree('mlKem768KeyGen', 'keyGen', items);
  return { publicKeys: split(publicKeys, 1184), secretKeys: split(secretKeys, 2400) };
}

function encaps(keys, coins) {
  const items = keys.map((key, i) => [key, coins[i]]);
  const { ciphertexts, secrets } = agree('mlKem768Encaps', 'encaps', items);
  return { ciphertexts: split(ciphertexts, 1088), secrets: split(secrets, 32) };
}

function decaps(keys, ciphertexts) {
  const items = keys.map((key, i) => [key, ciphertexts[i]]);
  return split(agree('mlKem768Decaps', 'decaps', items), 32);
}

describe('ML-KEM-768 agrees with libsodium.js and @noble on every back end', () => {
  const random = seeded('ml-kem');

  function roundTrip(seeds, coins) {
    const { publicKeys, secretKeys } = keyGen(seeds);
    const { ciphertexts, secrets } = encaps(publicKeys, coins);
    expect(decaps(secretKeys, ciphertexts)).toEqual(secrets);
  }

  test.each([1, 2, 3, 4, 5, 7, 8, 9, 66])('for a batch of %i', (count) => {
    roundTrip(split(random(64 * count), 64), split(random(32 * count), 32));
  });

  test('for seeds and coins of all zeros and all ones', () => {
    roundTrip([filled(64, 0), filled(64, 255)], [filled(32, 0), filled(32, 255)]);
  });

  test('for a matrix entry that needs a fourth block of SHAKE128, in each lane', () => {
    const isShort = (rho) => decode(shake('shake128', 504, rho, filled(2, 0))).filter((x) => x < Q).length < 256;
    let rho = random(32);
    while (!isShort(rho)) rho = random(32);
    const key = join([encode(terms(768, (i) => i)), rho]);
    encaps(Array(4).fill(key), split(random(128), 32));
  });

  test('for public keys of extreme coefficients', () => {
    const patterns = [() => 0, () => Q - 1, (i) => (i % 2) * (Q - 1), (i) => ((i >> 1) % 2) * (Q - 1), () => Q >> 1];
    const keys = patterns.map((term) => join([encode(terms(768, term)), random(32)]));
    encaps(keys, split(random(32 * keys.length), 32));
  });

  test('for extreme secret keys and ciphertexts', () => {
    const [key] = keyGen([random(64)]).secretKeys;
    const ciphertexts = [filled(1088, 0), filled(1088, 255), filled(1088, 0xaa), random(1088)];
    for (const term of [() => 0, () => Q - 1, (i) => (i % 2) * (Q - 1)]) {
      decaps(Array(4).fill(join([encode(terms(768, term)), key.subarray(1152)])), ciphertexts);
    }
  });

  test('in rejecting a ciphertext with any one bit flipped, and none of its neighbours', () => {
    const { publicKeys, secretKeys } = keyGen(split(random(3 * 64), 64));
    const { ciphertexts, secrets } = encaps(publicKeys, split(random(3 * 32), 32));
    const rejects = (item, bit) => {
      const altered = ciphertexts.map((ciphertext) => ciphertext.slice());
      altered[item][bit >> 3] ^= 1 << (bit & 7);
      const rejection = shake('shake256', 32, secretKeys[item].subarray(-32), altered[item]);
      expect(decaps(secretKeys, altered).map(hex)).toEqual(secrets.with(item, rejection).map(hex));
    };
    const examples = [
      [0, 0],
      [2, 8703],
    ];
    fc.assert(fc.property(fc.nat(2), fc.nat(8703), rejects), { seed: 203, numRuns: 20, examples });
  });
});

describe.each(backends)('ML-KEM-768 on %s', (_, kem) => {
  const random = seeded('ml-kem checks');
  const { publicKeys, secretKeys } = kem.mlKem768KeyGen(random(6 * 64));
  const { ciphertexts } = kem.mlKem768Encaps(publicKeys, random(6 * 32));

  // The accumulated vectors of C2SP's CCTV, in the form and with the digest that Go's crypto/mlkem gives for FIPS 203.
  test('gives the published digest of 100 key pairs, encapsulations and rejections', () => {
    const cases = split(shake('shake128', 100 * 1184), 1184);
    const field = (from, to) => join(cases.map((bytes) => bytes.subarray(from, to)));
    const keys = kem.mlKem768KeyGen(field(0, 64));
    const sealed = kem.mlKem768Encaps(keys.publicKeys, field(64, 96));
    expect(kem.mlKem768Decaps(keys.secretKeys, sealed.ciphertexts)).toEqual(sealed.secrets);
    const rejections = kem.mlKem768Decaps(keys.secretKeys, field(96, 1184));
    const columns = [keys.publicKeys, sealed.ciphertexts, sealed.secrets, rejections].map((all) =>
      split(all, all.length / cases.length),
    );
    const digest = shake('shake128', 32, ...cases.flatMap((_, i) => columns.map((column) => column[i])));
    expect(hex(digest)).toBe('1114b1b6699ed191734fa339376afa7e285c9e6acf6ff0177d346696ce564415');
  });

  test('names the first public key with a coefficient of q or more, wherever it is', () => {
    const keys = split(publicKeys, 1184);
    for (let at = 0; at < 768; at++) {
      const t = terms(768, (i) => (i === at ? [Q, 4095, Q + 1][at % 3] : Q - 1));
      const bad = join([encode(t), random(32)]);
      const batch = join(keys.with(at % 6, bad).with(5, bad));
      expect(() => kem.mlKem768Encaps(batch)).toThrow(
        new RangeError(`item ${at % 6} of publicKeys has a coefficient that is out of range`),
      );
    }
  });

  test('names the secret key whose public key or hash was altered', () => {
    for (const [item, at] of [1152, 2303, 2304, 2335, 2336, 2367].entries()) {
      const altered = secretKeys.slice();
      altered[2400 * item + at] ^= 1;
      expect(() => kem.mlKem768Decaps(altered, ciphertexts)).toThrow(
        new RangeError(`item ${item} of secretKeys does not hold the hash of its public key`),
      );
    }
  });

  test('reads the coefficients of a secret key mod q, as ByteDecode does', () => {
    const keys = split(secretKeys, 2400);
    for (const key of keys) key.set(encode(decode(key.subarray(0, 1152)).map((x) => (x + Q < 4096 ? x + Q : x))));
    expect(kem.mlKem768Decaps(join(keys), ciphertexts)).toEqual(kem.mlKem768Decaps(secretKeys, ciphertexts));
  });

  test("draws fresh coins for each key, and leaves the caller's own alone", () => {
    const twice = join(Array(2).fill(publicKeys.subarray(0, 1184)));
    const [first, second] = [kem.mlKem768Encaps(twice), kem.mlKem768Encaps(twice)];
    expect(new Set(split(join([first.secrets, second.secrets]), 32).map(hex)).size).toBe(4);
    expect(kem.mlKem768Decaps(join(Array(2).fill(secretKeys.subarray(0, 2400))), first.ciphertexts)).toEqual(
      first.secrets,
    );
    const coins = filled(64, 7);
    kem.mlKem768Encaps(twice, coins);
    expect(coins).toEqual(filled(64, 7));
  });

  test('takes an empty batch', () => {
    const none = new Uint8Array();
    expect(kem.mlKem768KeyGen(none)).toEqual({ publicKeys: none, secretKeys: none });
    expect(kem.mlKem768Encaps(none)).toEqual({ ciphertexts: none, secrets: none });
    expect(kem.mlKem768Decaps(none, none)).toEqual(none);
  });

  test('names an argument of the wrong type or length', () => {
    expect(() => kem.mlKem768KeyGen('seed')).toThrow(new TypeError('seeds must be a Uint8Array'));
    expect(() => kem.mlKem768KeyGen(random(32))).toThrow(/^seeds must be a multiple of 64 /);
    expect(() => kem.mlKem768Encaps(publicKeys.subarray(1))).toThrow(/^publicKeys must be a multiple of 1184 /);
    expect(() => kem.mlKem768Encaps(publicKeys, random(32))).toThrow(/^coins must be 192 /);
    expect(() => kem.mlKem768Encaps(publicKeys, null)).toThrow(new TypeError('coins must be a Uint8Array'));
    expect(() => kem.mlKem768Decaps(publicKeys, ciphertexts)).toThrow(/^secretKeys must be a multiple of 2400 /);
    expect(() => kem.mlKem768Decaps(secretKeys, random(1088))).toThrow(/^ciphertexts must be 6528 /);
  });
});

test('the committed roots of unity are what their generator prints', () => {
  const path = (name) => fileURLToPath(new URL(`../../src-c/mlkem/${name}`, import.meta.url));
  expect(readFileSync(path('roots.h'), 'utf8')).toBe(execFileSync(process.execPath, [path('roots.js')]).toString());
});
