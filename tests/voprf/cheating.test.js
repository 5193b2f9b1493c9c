// Peers that cheat, and callers that err.
import { ristretto255_hasher as hasher } from '@noble/curves/ed25519.js';
import { bytesToNumberLE, numberToBytesLE } from '@noble/curves/utils.js';
import { loadVoprf } from 'helix-ot/voprf';
import { describe, expect, test } from 'vitest';
import { concat, utf8 } from '../../src-ts/util/bytes.js';
import { BACKENDS } from '../support/backends.js';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { MODES, ORDER, Point, split } from './noble.js';

const random = seeded('cheating');
const scalar = (number) => numberToBytesLE(number, 32);
const withCode = (code) => expect.objectContaining({ name: 'OtError', code, retryable: false });

const PRIME = 2n ** 255n - 19n;
const GENERATOR = bytesToNumberLE(Point.BASE.toBytes());
const BAD_ELEMENTS = Object.entries({
  'the identity': 0n,
  'zero, not reduced': PRIME,
  'a negative number': PRIME - GENERATOR,
  'a point with its top bit set': GENERATOR + 2n ** 255n,
  'a number that is no point': 2n,
}).map(([name, number]) => [name, scalar(number)]);

async function parties(mode, backend) {
  const voprf = await loadVoprf({ mode, backend });
  const { secretKey, publicKey } = voprf.generateKeyPair();
  const info = mode === 'poprf' ? utf8('epoch 1') : undefined;
  const blind = (count) =>
    voprf.blind(
      range(count, () => random(9)),
      { info, publicKey: mode === 'oprf' ? undefined : publicKey },
    );
  const answer = (blinded, key = secretKey) => voprf.blindEvaluate(key, blinded, { info });
  return { voprf, secretKey, publicKey, blind, answer };
}

const replace = (flat, i, element) => concat(split(flat).with(i, element));
const shift = (flat, i, point) => replace(flat, i, Point.fromBytes(split(flat)[i]).add(point).toBytes());

describe.each(['voprf', 'poprf'])('a server that cheats in mode %s', async (mode) => {
  const { voprf, secretKey, blind, answer } = await parties(mode);
  const otherKey = voprf.generateKeyPair().secretKey;
  const addOrder = (proof, i) => replace(proof, i, scalar(bytesToNumberLE(split(proof)[i]) + ORDER));

  test.each(
    Object.entries({
      'uses another key': (_, blinded) => answer(blinded, otherKey),
      'uses another key for one element': ({ evaluated, proof }, blinded) => ({
        evaluated: replace(evaluated, 4, split(answer(blinded, otherKey).evaluated)[4]),
        proof,
      }),
      'changes the order': ({ evaluated, proof }) => ({ evaluated: concat(split(evaluated).reverse()), proof }),
      'makes two errors that cancel in a plain sum': ({ evaluated, proof }) => ({
        evaluated: shift(shift(evaluated, 0, Point.BASE), 1, Point.BASE.negate()),
        proof,
      }),
      'proves only a part': ({ evaluated }, blinded) => ({ evaluated, proof: answer(blinded.subarray(0, 128)).proof }),
      'replays an answer': () => answer(blind(5).blinded),
      'leaves the proof out': ({ evaluated }) => ({ evaluated }),
      'cuts the proof short': ({ evaluated, proof }) => ({ evaluated, proof: proof.subarray(1) }),
      'sends a proof of zeros': ({ evaluated }) => ({ evaluated, proof: new Uint8Array(64) }),
      'sends only zeros': () => ({ evaluated: new Uint8Array(160), proof: new Uint8Array(64) }),
      'does not reduce c': ({ evaluated, proof }) => ({ evaluated, proof: addOrder(proof, 0) }),
      'does not reduce s': ({ evaluated, proof }) => ({ evaluated, proof: addOrder(proof, 1) }),
    }),
  )('is caught when it %s', (_, cheat) => {
    const { blinded, finalize } = blind(5);
    const evaluation = cheat(answer(blinded), blinded);
    expect(() => finalize(evaluation)).toThrow(withCode('INTEGRITY'));
  });

  test('is caught when it changes any byte', () => {
    for (let at = 0; at < 128; at++) {
      const { blinded, finalize } = blind(2);
      const { evaluated, proof } = answer(blinded);
      (at < 64 ? evaluated : proof)[at % 64] ^= at % 32 === 31 ? 0x80 : 1 << (at % 8);
      expect(() => finalize({ evaluated, proof })).toThrow(withCode('INTEGRITY'));
    }
  });

  test("cannot have other elements proved by writing to the caller's request", () => {
    const { blinded, finalize } = blind(1);
    blinded.set(blind(1).blinded);
    expect(() => finalize(answer(blinded))).toThrow(withCode('INTEGRITY'));
  });

  if (mode !== 'poprf') return;
  test('is caught when it uses other info', () => {
    const { blinded, finalize } = blind(1);
    const evaluation = voprf.blindEvaluate(secretKey, blinded, { info: utf8('epoch 2') });
    expect(() => finalize(evaluation)).toThrow(withCode('INTEGRITY'));
  });
});

describe.each(MODES)('in mode %s', async (mode) => {
  const { blind, answer } = await parties(mode);

  test.each(BAD_ELEMENTS)('neither party takes %s', (_, element) => {
    for (const [count, at] of [
      [1, 0],
      [67, 65],
    ]) {
      const { blinded, finalize } = blind(count);
      expect(() => answer(replace(blinded, at, element))).toThrow(withCode('BAD_MESSAGE'));
      expect(() => answer(replace(blinded, at, element))).toThrow(`element ${at} `);
      const { evaluated, proof } = answer(blinded);
      const code = mode === 'oprf' ? 'BAD_MESSAGE' : 'INTEGRITY';
      expect(() => finalize({ evaluated: replace(evaluated, at, element), proof })).toThrow(withCode(code));
    }
  });

  test('neither party takes a wrong length', () => {
    for (const length of [0, 31, 33]) expect(() => answer(new Uint8Array(length))).toThrow(withCode('BAD_MESSAGE'));
    expect(() => answer(new Uint8Array(32 * 65_537))).toThrow(withCode('LIMIT'));
    const { blinded, finalize } = blind(2);
    expect(() => finalize(answer(blinded.subarray(32)))).toThrow(withCode('BAD_MESSAGE'));
  });

  test('finalize works once, even after a failure, but a wrong type does not use it up', () => {
    const [good, bad] = [blind(1), blind(1)];
    expect(() => good.finalize()).toThrow(TypeError);
    expect(good.finalize(answer(good.blinded))).toHaveLength(64);
    expect(() => bad.finalize({ evaluated: new Uint8Array(32) })).toThrow();
    for (const { blinded, finalize } of [good, bad])
      expect(() => finalize(answer(blinded))).toThrow(withCode('CLOSED'));
  });
});

test.each(BACKENDS)('on %s a wrong proof, element or key is refused', async (backend) => {
  const { voprf, blind, answer } = await parties('voprf', backend);
  const { blinded, finalize } = blind(1);
  expect(() => finalize(answer(blinded, scalar(5n)))).toThrow(withCode('INTEGRITY'));
  expect(() => answer(scalar(2n))).toThrow(withCode('BAD_MESSAGE'));
  for (const key of [0n, ORDER, ORDER + 1n]) expect(() => voprf.evaluate(scalar(key), [])).toThrow('secretKey must');
});

test('blinds and nonces are fresh, and a caller may reuse its arrays after blind', async () => {
  const { voprf, secretKey, publicKey } = await parties('poprf');
  const [input, info, key] = [Buffer.from('input'), Buffer.from('info'), Buffer.from(publicKey)];
  const expected = voprf.evaluate(secretKey, [input, input], { info });
  const { blinded, finalize } = voprf.blind([input, input], { publicKey: key, info });
  const [first, second] = range(2, () => voprf.blindEvaluate(secretKey, blinded, { info }));
  expect(split(blinded)[0]).not.toEqual(split(blinded)[1]);
  expect(first.proof).not.toEqual(second.proof);
  for (const array of [input, info, key]) array.fill(0);
  expect(finalize(first)).toEqual(expected);
});

test('both parties refuse info whose hash cancels the key', async () => {
  const [voprf, info] = [await loadVoprf({ mode: 'poprf' }), utf8('x')];
  const DST = 'HashToScalar-OPRFV1-\x02-ristretto255-SHA512';
  const key = ORDER - hasher.hashToScalar(utf8('Info\x00\x01x'), { DST });
  expect(voprf.evaluate(scalar(key), [info])).toHaveLength(64);
  expect(() => voprf.evaluate(scalar(key), [info], { info })).toThrow(RangeError);
  expect(() => voprf.blind([info], { publicKey: Point.BASE.multiply(key).toBytes(), info })).toThrow(RangeError);
});

test('a bad argument is named', async () => {
  const [{ voprf, secretKey, publicKey }, oprf] = [await parties('voprf'), await loadVoprf({ mode: 'oprf' })];
  const [one, long] = [[random(3)], new Uint8Array(65_536)];
  for (const [call, message] of [
    [() => voprf.blind(one), "needs the server's publicKey"],
    [() => oprf.blind(one, { publicKey }), 'mode oprf has no proof'],
    [() => voprf.blind(one, { publicKey, info: random(1) }), 'mode voprf takes no info'],
    [() => oprf.evaluate(secretKey, one, { info: random(1) }), 'mode oprf takes no info'],
    [() => oprf.blind(one[0]), 'inputs must be an array'],
    [() => oprf.blind([...one, 'text']), 'inputs[1] must be a Uint8Array'],
    [() => oprf.blind([long]), 'inputs[0] must be at most 65535 bytes'],
    [() => oprf.blind([]), '1 to 65536 inputs, not 0'],
    [() => oprf.blind(Array(65_537).fill(one[0])), '1 to 65536 inputs, not 65537'],
    [() => oprf.blind(Array(5000).fill(long.subarray(1))), 'bytes in all'],
    [() => voprf.deriveKeyPair(random(31), random(1)), 'seed must be 32 bytes'],
    [() => voprf.deriveKeyPair(random(32), long), 'keyInfo must be at most'],
    [() => voprf.evaluate(random(31), one), 'secretKey must be 32 bytes'],
    [() => voprf.blindEvaluate(secretKey, [publicKey]), 'blinded must be a Uint8Array'],
    ...BAD_ELEMENTS.map(([, element]) => [() => voprf.blind(one, { publicKey: element }), 'publicKey is not a valid']),
  ]) {
    expect(call).toThrow(message);
  }
  await expect(loadVoprf({ mode: 'VOPRF' })).rejects.toThrow('mode must be one of');
});
