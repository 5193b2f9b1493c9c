// helix-ot/voprf against two other implementations of RFC 9497.
import { createRequire } from 'node:module';
import fc from 'fast-check';
import { loadVoprf } from 'helix-ot/voprf';
import { describe, expect, test, vi } from 'vitest';
import { concat } from '../../src-ts/util/bytes.js';
import { BACKENDS } from '../support/backends.js';
import { misaligned, seeded } from '../support/bytes.js';
import { reseed } from '../support/fixed-random.js';
import { range } from '../support/range.js';
import { MODES, nobleVoprf, split } from './noble.js';

vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));

const require = createRequire(import.meta.url);
const cloudflare = require('@cloudflare/voprf-ts');
const { CryptoNoble } = require('@cloudflare/voprf-ts/crypto-noble');

const random = seeded('rfc');

/** Lengths on both sides of where each hash's padding takes another block. */
const LENGTHS = [0, 1, 32, 67, 68, 69, 83, 84, 128, 300, 7];

function caseOf(mode, count) {
  const keys = nobleVoprf(mode).deriveKeyPair(random(32), random(count));
  const info = mode === 'poprf' ? random(3 * count - 3) : undefined;
  const inputs = range(count, (i) => misaligned(random(LENGTHS[i % LENGTHS.length])));
  return { ...keys, inputs, options: { info, publicKey: mode === 'oprf' ? undefined : keys.publicKey } };
}

function transcript(client, server, { secretKey, inputs, options }) {
  const { blinded, finalize } = client.blind(inputs, options);
  const evaluation = server.blindEvaluate(secretKey, blinded, { info: options.info });
  return { blinded, evaluation, outputs: finalize(evaluation) };
}

describe.each(MODES)('mode %s', (mode) => {
  test.each([1, 2, 3, 11])(
    "with the same randomness, a batch of %i has noble's bytes on every back end",
    async (count) => {
      const example = caseOf(mode, count);
      const noble = nobleVoprf(mode, seeded('shared'));
      const expected = transcript(noble, noble, example);
      for (const backend of BACKENDS) {
        const ours = await loadVoprf({ mode, backend });
        reseed('shared');
        expect(transcript(ours, ours, example), backend).toEqual(expected);
        expect(ours.evaluate(example.secretKey, example.inputs, { info: example.options.info })).toEqual(
          expected.outputs,
        );
      }
    },
  );

  test("derives noble's keys", async () => {
    for (const backend of BACKENDS) {
      const [ours, seed, keyInfo] = [await loadVoprf({ mode, backend }), random(32), random(backend.length)];
      expect(ours.deriveKeyPair(seed, keyInfo)).toEqual(nobleVoprf(mode).deriveKeyPair(seed, keyInfo));
    }
  });

  test('serves a noble client, and is the client of a noble server, with the longest input and info', async () => {
    const [ours, noble, example] = [await loadVoprf({ mode }), nobleVoprf(mode), caseOf(mode, 2)];
    example.inputs[1] = random(65_535);
    if (mode === 'poprf') example.options.info = random(65_535);
    const expected = ours.evaluate(example.secretKey, example.inputs, { info: example.options.info });
    expect(transcript(noble, ours, example).outputs).toEqual(expected);
    expect(transcript(ours, noble, example).outputs).toEqual(expected);
  });

  test("serves Cloudflare's client", async () => {
    const [ours, { secretKey, publicKey, inputs, options }] = [await loadVoprf({ mode }), caseOf(mode, 4)];
    const suite = cloudflare.Oprf.Suite.RISTRETTO255_SHA512;
    const Client = cloudflare[`${mode.toUpperCase()}Client`];
    const client = mode === 'oprf' ? new Client(suite, CryptoNoble) : new Client(suite, publicKey, CryptoNoble);
    const [state, request] = await client.blind(inputs);
    const blinded = concat(request.blinded.map((element) => element.serialize()));
    const { evaluated, proof } = ours.blindEvaluate(secretKey, blinded, { info: options.info });
    const evaluation = new cloudflare.Evaluation(
      MODES.indexOf(mode),
      split(evaluated).map((element) => client.group.desElt(element)),
      proof && cloudflare.DLEQProof.deserialize(client.group.id, proof, CryptoNoble),
    );
    const outputs = await client.finalize(state, evaluation, options.info);
    expect(concat(outputs)).toEqual(ours.evaluate(secretKey, inputs, { info: options.info }));
  });
});

test('noble accepts the proof of a batch that takes several passes, and has positions past one byte', async () => {
  const [ours, example] = [await loadVoprf(), caseOf('voprf', 259)];
  const { outputs } = transcript(nobleVoprf('voprf'), ours, example);
  expect(outputs).toEqual(ours.evaluate(example.secretKey, example.inputs));
});

test('a client and a server on any two back ends agree with direct evaluation, at any size', async () => {
  const backend = fc.constantFrom(...BACKENDS.filter((name) => ['avx512', 'x86', 'wasm-simd'].includes(name)));
  const property = fc.asyncProperty(
    fc.constantFrom(...MODES),
    backend,
    backend,
    fc.integer({ min: 1, max: 140 }),
    async (mode, near, far, count) => {
      const [client, server] = [await loadVoprf({ mode, backend: near }), await loadVoprf({ mode, backend: far })];
      const example = caseOf(mode, count);
      const expected = server.evaluate(example.secretKey, example.inputs, { info: example.options.info });
      return Buffer.compare(transcript(client, server, example).outputs, expected) === 0;
    },
  );
  await fc.assert(property, { seed: 9497, numRuns: 30 });
});

test('evaluates more inputs than one kernel call takes, and none', async () => {
  const ours = await loadVoprf();
  const [{ secretKey }, inputs] = [ours.generateKeyPair(), range(1030, (i) => random(i % 5))];
  expect(ours.evaluate(secretKey, inputs).subarray(1020 * 64)).toEqual(ours.evaluate(secretKey, inputs.slice(1020)));
  expect(ours.evaluate(secretKey, [])).toEqual(new Uint8Array());
});
