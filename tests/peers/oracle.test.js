import { loadPrimitives } from 'helix-ot/primitives';
import { describe, expect, test } from 'vitest';
import { BACKENDS } from '../support/backends.js';
import { seeded } from '../support/bytes.js';
import { lacks } from '../support/requires.js';
import { loadPeers, PEERS } from './load.js';

const rust = await loadPeers();
const COUNTS = [1, 5];

const filled = (length, value) => new Uint8Array(length).fill(value);
const flipped = (bytes, bit) => bytes.with(bit >> 3, bytes[bit >> 3] ^ (1 << (bit & 7)));

describe.skipIf(lacks(rust, PEERS)).each(BACKENDS)('the Rust crates agree with %s', async (backend) => {
  const ours = await loadPrimitives({ backend });
  const random = seeded('rust peers');

  function agree(method, ...args) {
    const result = ours[method](...args);
    expect(result, method).toEqual(rust[method](...args));
    return result;
  }

  function bothRefuse(method, ...args) {
    expect(() => rust[method](...args)).toThrow(/invalid/i);
    expect(() => ours[method](...args)).toThrow(RangeError);
  }

  test('on X25519, with points on the twist and not reduced', () => {
    for (const count of COUNTS) {
      agree('x25519', random(32 * count), agree('x25519Base', random(32 * count)));
      agree('x25519', random(32 * count), random(32 * count));
    }
    for (const byte of [0, 255]) agree('x25519', filled(32, byte), filled(32, 255));
  });

  test('on ristretto255', () => {
    for (const count of COUNTS) {
      agree('ristrettoMul', random(32 * count), agree('ristrettoMulBase', random(32 * count)));
      agree('ristrettoMul', filled(32 * count, 255), agree('ristrettoFromHash', random(64 * count)));
    }
    agree('ristrettoFromHash', filled(64, 255));
  });

  test('on which strings are ristretto255 points', () => {
    const scalar = random(32);
    const verdicts = Array.from({ length: 24 }, () => {
      const point = random(32);
      point[31] &= 0x7f;
      try {
        rust.ristrettoMul(scalar, point);
      } catch {
        bothRefuse('ristrettoMul', scalar, point);
        return 'refused';
      }
      agree('ristrettoMul', scalar, point);
      return 'accepted';
    });
    expect(new Set(verdicts).size).toBe(2);
  });

  test('on Ed25519', () => {
    agree('ed25519PublicKey', random(32 * 9));
    for (const length of [0, 47, 48, 1000]) {
      const [seed, message] = [random(32), random(length)];
      const [key, signature] = [agree('ed25519PublicKey', seed), agree('ed25519Sign', seed, message)];
      expect(agree('ed25519Verify', key, message, signature)).toBe(true);
      expect(agree('ed25519Verify', flipped(key, length % 256), message, signature)).toBe(false);
      for (const bit of [0, 256, 511])
        expect(agree('ed25519Verify', key, message, flipped(signature, bit))).toBe(false);
    }
  });

  test('on ML-KEM-768, with implicit rejection and the checks on keys', () => {
    for (const count of COUNTS) {
      const { publicKeys, secretKeys } = agree('mlKem768KeyGen', random(64 * count));
      const { ciphertexts, secrets } = agree('mlKem768Encaps', publicKeys, random(32 * count));
      expect(agree('mlKem768Decaps', secretKeys, ciphertexts)).toEqual(secrets);
      expect(agree('mlKem768Decaps', secretKeys, flipped(ciphertexts, count))).not.toEqual(secrets);
      bothRefuse('mlKem768Encaps', publicKeys.with(1151, 255), random(32 * count));
      bothRefuse('mlKem768Decaps', flipped(secretKeys, 8 * 2336), ciphertexts);
    }
  });

  test('on AES-CTR, also where the counter carries or wraps', () => {
    const counters = [random(16), filled(16, 255), filled(16, 255).fill(1, 0, 8), filled(16, 255).fill(1, 0, 12)];
    for (const key of [random(16), random(32)]) {
      for (const counter of counters) {
        for (const length of [0, 1, 16, 127, 129, 4099]) agree('aesCtr', key, counter, random(length));
      }
    }
  });
});
