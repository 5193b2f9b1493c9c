// The client and the server that replicas use.
import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { loadVoprf } from 'helix-ot/voprf';
import { describe, expect, test } from 'vitest';
import { concat, littleEndian } from '../../src-ts/util/bytes.js';
import { loadVoprfClient } from '../../src-ts/voprf/client.js';
import { loadVoprfServer } from '../../src-ts/voprf/server.js';
import { BACKENDS } from '../support/backends.js';
import { fromHex, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { nobleVoprf, split } from './noble.js';

const random = seeded('faces');
const [client, server, reference] = [await loadVoprfClient(), await loadVoprfServer(), await loadVoprf()];

/** Sends requests of these sizes at once, and checks each answer. Those at `spoiled` hold a bad element. */
async function serveTogether(key, sizes, spoiled = []) {
  const requests = sizes
    .map((size) => random(32 * size))
    .map((inputs) => ({ inputs, ...client.blind(inputs, key.publicKey) }));
  for (const i of spoiled) requests[i].blinded.fill(0xff, -32);
  const answers = await Promise.allSettled(requests.map(({ blinded }) => key.blindEvaluate(blinded)));
  for (const [i, { inputs, finalize }] of requests.entries()) {
    const { value, reason } = answers[i];
    if (spoiled.includes(i)) expect(reason).toMatchObject({ code: 'BAD_MESSAGE' });
    else expect(finalize(value.evaluated, value.proof)).toEqual(reference.evaluate(key.secretKey, split(inputs)));
  }
  return answers;
}

describe.each(BACKENDS)('on %s', (backend) => {
  test("given blinds make noble's request, and its answer opens", async () => {
    const [{ secretKey, publicKey }, inputs] = [reference.generateKeyPair(), random(64)];
    const noble = nobleVoprf('voprf', seeded('blinds'));
    const { blinded, finalize } = (await loadVoprfClient(backend)).blind(inputs, publicKey, seeded('blinds')(128));
    expect(blinded).toEqual(noble.blind(split(inputs)).blinded);
    const { evaluated, proof } = noble.blindEvaluate(secretKey, blinded);
    expect(finalize(evaluated, proof)).toEqual(reference.evaluate(secretKey, split(inputs)));
  });

  test('requests of mixed sizes get a proof each, and a bad element fails only its own', async () => {
    const key = (await loadVoprfServer(backend)).generateKey();
    await serveTogether(key, [1, 3, 1, 9, 2, 1, 1, 1, 8, 1, 1], [2, 4]);
  });
});

test('any number of requests may wait together, and no two proofs share a nonce', async () => {
  const key = server.generateKey();
  for (const count of [1, 2, 3, 4, 5, 70])
    await serveTogether(
      key,
      range(count, (i) => (count < 5 ? 5 - i : 1)),
    );
  const { blinded } = client.blind(random(32), key.publicKey);
  const answers = await Promise.all(range(20, () => key.blindEvaluate(blinded)));
  expect(new Set(answers.map(({ proof }) => String(proof))).size).toBe(20);
  await expect(key.blindEvaluate(random(33))).rejects.toMatchObject({ code: 'BAD_MESSAGE' });
});

test('an imported key evaluates in slices as the public entry point does, and hides itself from a log', async () => {
  const [{ secretKey, publicKey }, inputs] = [reference.generateKeyPair(), random(32 * 515)];
  const key = server.importKey(secretKey);
  expect([key.secretKey, key.publicKey]).toEqual([secretKey, publicKey]);
  expect(await key.evaluate(inputs)).toEqual(reference.evaluate(secretKey, split(inputs)));
  expect(inspect(key)).toBe('VoprfKey {}');
  await expect(key.evaluate(random(33))).rejects.toThrow('inputs must be a multiple of 32');
});

test("another key's answer, or an invalid public key, is the sender's INTEGRITY", async () => {
  const key = server.generateKey();
  for (const publicKey of [server.generateKey().publicKey, new Uint8Array(32), new Uint8Array(32).fill(0xff)]) {
    const { blinded, finalize } = client.blind(random(32), publicKey);
    const { evaluated, proof } = await key.blindEvaluate(blinded);
    expect(() => finalize(evaluated, proof)).toThrow(expect.objectContaining({ code: 'INTEGRITY', party: 'sender' }));
  }
  expect(() => client.blind(random(32), key.publicKey, new Uint8Array(64))).toThrow('a blind is zero');
});

test("the manual's vector is noble's, and unlocks to its y", () => {
  const manual = readFileSync(new URL('../../docs/spec/replicas.md', import.meta.url), 'utf8');
  const vector = (name) =>
    fromHex(new RegExp(`^ {4}${name} +([\\da-f]{64,}(\\n +[\\da-f]{32,})?)$`, 'm').exec(manual)[1].replace(/\s/g, ''));
  const [evaluated, proof] = [vector('evaluated'), concat([vector('c'), vector('s')])];
  const { blinded, finalize } = client.blind(
    vector('input of "oslo"'),
    vector('public key'),
    new Uint8Array(64).fill(3),
  );
  expect(blinded).toEqual(vector('blinded'));
  const noble = nobleVoprf('voprf', (length) => new Uint8Array(length).fill(4));
  expect(noble.blindEvaluate(littleEndian(7, 32), blinded)).toEqual({ evaluated, proof });
  expect(finalize(evaluated, proof)).toEqual(vector('y'));
});
