import { createHash } from 'node:crypto';
import { ED25519_TORSION_SUBGROUP, ed25519 } from '@noble/curves/ed25519.js';
import { loadPrimitives } from 'helix-ot/primitives';
import sodium from 'libsodium-wrappers-sumo';
import { describe, expect, test } from 'vitest';
import { CURVE_CHUNK } from '../../src-ts/kernels/generated/curve25519.js';
import { concat } from '../../src-ts/util/bytes.js';
import { EDGE_NUMBERS, L, P, toBytes, toNumber } from '../curve25519/numbers.js';
import { BACKENDS } from '../support/backends.js';
import { fromHex, hex, misaligned, seeded } from '../support/bytes.js';

await sodium.ready;

const random = seeded('ed25519');
const { Point } = ed25519;
const TORSION = ED25519_TORSION_SUBGROUP.map((point) => Point.fromHex(point));

/** Signs with the key a B + keyTorsion and the nonce r B + nonceTorsion, as no honest signer would. */
function crafted(a, keyTorsion, r, nonceTorsion) {
  const message = random(8);
  const publicKey = Point.BASE.multiplyUnsafe(a).add(keyTorsion).toBytes();
  const nonce = Point.BASE.multiplyUnsafe(r).add(nonceTorsion).toBytes();
  const k = toNumber(createHash('sha512').update(nonce).update(publicKey).update(message).digest()) % L;
  return [publicKey, message, concat([nonce, toBytes((r + k * a) % L)])];
}

const withTorsion = (a, r) => TORSION.flatMap((key) => TORSION.map((nonce) => crafted(a, key, r, nonce)));
/** Verification multiplies the equation by a number that depends on the hash, so each pair of torsions gets several. */
const MIXED_ORDER = [1n, 2n, 3n, 4n].flatMap((i) => withTorsion(1234n * i, 5678n));
const SMALL_ORDER = [...withTorsion(0n, 5678n), ...withTorsion(1234n, 0n)];

describe.each(BACKENDS)('Ed25519 on %s', async (backend) => {
  const ours = await loadPrimitives({ backend });
  const slow = backend === 'js';
  const thinned = (items) => items.filter((_, i) => !slow || i % 9 === 0);
  const verdicts = (cases) => cases.map((item) => ours.ed25519Verify(...item));
  const sodiumVerdicts = (cases) =>
    cases.map(([publicKey, message, signature]) => sodium.crypto_sign_verify_detached(signature, message, publicKey));

  test('gives the known answer of RFC 8032', () => {
    const seed = fromHex('9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60');
    const publicKey = 'd75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a';
    const signature =
      'e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155' +
      '5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b';
    expect(hex(ours.ed25519PublicKey(seed))).toBe(publicKey);
    expect(hex(ours.ed25519Sign(seed, new Uint8Array()))).toBe(signature);
    expect(ours.ed25519Verify(fromHex(publicKey), new Uint8Array(), fromHex(signature))).toBe(true);
  });

  test('derives the keys of libsodium and @noble/curves, in batches of any size', () => {
    for (const count of slow ? [0, 1, 5] : [0, 1, 2, 3, 4, 5, 7, 8, 9, CURVE_CHUNK - 1, CURVE_CHUNK, CURVE_CHUNK + 1]) {
      const seeds = Array.from({ length: count }, () => random(32));
      const keys = hex(ours.ed25519PublicKey(misaligned(concat(seeds))));
      expect(keys).toBe(seeds.map((seed) => hex(sodium.crypto_sign_seed_keypair(seed).publicKey)).join(''));
      if (count < 10) expect(keys).toBe(seeds.map((seed) => hex(ed25519.getPublicKey(seed))).join(''));
    }
  });

  test('signs as they do, on both sides of each boundary of its two hashes', () => {
    for (const length of thinned([1, 47, 48, 63, 64, 65, 79, 80, 95, 96, 97, 175, 176, 192, 224, 1 << 20])) {
      const [seed, message] = [misaligned(random(32)), misaligned(random(length))];
      const { publicKey, privateKey } = sodium.crypto_sign_seed_keypair(seed);
      const signature = ours.ed25519Sign(seed, message);
      expect(hex(signature)).toBe(hex(sodium.crypto_sign_detached(message, privateKey)));
      expect(hex(signature)).toBe(hex(ed25519.sign(message, seed)));
      expect(ours.ed25519Verify(misaligned(publicKey), message, misaligned(signature))).toBe(true);
    }
  });

  test('signs a message in shared memory', () => {
    const [seed, message] = [random(32), new Uint8Array(new SharedArrayBuffer(40)).fill(7)];
    expect(hex(ours.ed25519Sign(seed, message))).toBe(hex(ed25519.sign(message.slice(), seed)));
  });

  test('rejects a change to any byte', () => {
    const [seed, message] = [random(32), random(8)];
    const honest = [ours.ed25519PublicKey(seed), message, ours.ed25519Sign(seed, message)];
    const changed = honest.flatMap((part, n) =>
      Array.from(part, (byte, i) => honest.with(n, part.with(i, byte ^ (1 << (i % 8))))),
    );
    expect(verdicts(thinned(changed))).not.toContain(true);
  });

  test('rejects S + l, and points that are not canonical or not on the curve', () => {
    const [publicKey, message, signature] = crafted(1234n, Point.ZERO, 5678n, Point.ZERO);
    const [nonce, s] = [signature.subarray(0, 32), signature.subarray(32)];
    const points = [...EDGE_NUMBERS, P + 3n, P + 18n].map(toBytes);
    const cases = thinned([
      ...[1n, 2n, 8n].map((k) => [publicKey, message, concat([nonce, toBytes(toNumber(s) + k * L)])]),
      ...points.map((point) => [point, message, signature]),
      ...points.map((point) => [publicKey, message, concat([point, s])]),
    ]);
    expect(ours.ed25519Verify(publicKey, message, signature)).toBe(true);
    expect([...verdicts(cases), ...sodiumVerdicts(cases)]).not.toContain(true);
  });

  test('rejects a key or nonce of small order, even where the equation holds', () => {
    expect([...verdicts(thinned(SMALL_ORDER)), ...sodiumVerdicts(SMALL_ORDER)]).not.toContain(true);
  });

  test('judges points of mixed order as libsodium does', () => {
    const cases = thinned(MIXED_ORDER.slice(0, slow ? 64 : undefined));
    expect(new Set(sodiumVerdicts(cases))).toEqual(new Set([true, false]));
    expect(verdicts(cases)).toEqual(sodiumVerdicts(cases));
  });

  test('refuses arguments of the wrong type or length', () => {
    expect(() => ours.ed25519PublicKey(random(33))).toThrow('seeds must be a multiple of 32 bytes long');
    expect(() => ours.ed25519Sign(random(64), random(1))).toThrow('seed must be 32 bytes long');
    expect(() => ours.ed25519Sign(random(32), 'text')).toThrow('message must be a Uint8Array');
    expect(() => ours.ed25519Verify(random(31), random(1), random(64))).toThrow('publicKey must be 32 bytes long');
    expect(() => ours.ed25519Verify(random(32), random(1), random(63))).toThrow('signature must be 64 bytes long');
  });
});
