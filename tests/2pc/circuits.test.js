// Whole circuits at their real chunk size, against plain evaluation and Node's own AES and SHA-256.
import { createCipheriv, createHash } from 'node:crypto';
import { Circuit, Party } from 'helix-ot/2pc';
import { channelPair } from 'helix-ot/ot';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BACKENDS } from '../support/backends.js';
import { hex, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { aes128, sha256 } from './circuits.js';
import { countingTrips, numbersFrom, randomJob, setUpBoth } from './support.js';

const SECURITIES = ['malicious', 'semi-honest'];
const numberOf = (bytes) => BigInt(`0x${hex(bytes)}`);
const runBoth = ([g, e], circuit, [x, y]) =>
  Promise.all([g.run(circuit, [x, undefined]), e.run(circuit, [undefined, y])]);

async function expectRight(parties, job) {
  expect(await Promise.all(parties.map(job.run))).toEqual([0, 1].map(job.expected));
}

describe.each(SECURITIES)('%s', (security) => {
  test('one session runs many random circuits, with any owners and readers', async () => {
    const [parties, below] = [await setUpBoth({ security }), numbersFrom(security)];
    for (const i of range(40)) {
      const [inputs, outputs] = [[4, ...range(below(3)).map(() => below(9))], range(below(3)).map(() => below(3))];
      const owners = inputs.map(() => below(2));
      const outputsTo = outputs.map(() => [0, 1, 'both'][below(3)]);
      const job = randomJob(below, { inputs, outputs, gates: below(i * 8 + 1) }, { owners, outputsTo });
      expect(job.circuit.evaluate(job.inputs)).toEqual(job.outputs);
      if (i % 5 === 0) await Promise.all(parties.map((party) => party.precompute(7 * i, i)));
      await expectRight(parties, job);
    }
  });

  test.each(BACKENDS.slice(1))('a party on %s works with one on the fastest', async (backend) => {
    const job = randomJob(numbersFrom(backend), { inputs: [9, 9], outputs: [9], gates: 150 });
    for (const slow of backend === 'js' ? [SECURITIES.indexOf(security)] : [0, 1]) {
      const setUp = (end, party) =>
        Party.setup(end, { party, security, backend: party === slow ? backend : undefined });
      const parties = await Promise.all(channelPair().map(setUp));
      onTestFinished(() => parties[slow].close());
      expect(parties[slow].backend).toBe(backend);
      await expectRight(parties, job);
      parties[1 - slow].close();
    }
  });

  test('AES-128', async () => {
    const [circuit, key, block] = [Circuit.parse(aes128().fashion), seeded('key')(16), seeded('block')(16)];
    const encrypted = [numberOf(createCipheriv('aes-128-ecb', key, null).update(block))];
    expect(circuit.andGates).toBe(6400);
    expect(await runBoth(await setUpBoth({ security }), circuit, [key, block].map(numberOf))).toEqual([
      encrypted,
      encrypted,
    ]);
  });

  test('SHA-256, from the old format', async () => {
    const message = seeded('message')(55);
    const block = Buffer.concat([message, Buffer.from('8000000000000001b8', 'hex')]);
    const [halves, digest] = [
      [block.subarray(0, 32), block.subarray(32)],
      createHash('sha256').update(message).digest(),
    ];
    const results = await runBoth(await setUpBoth({ security }), Circuit.parse(sha256().old), halves.map(numberOf));
    expect(results).toEqual([[numberOf(digest)], [numberOf(digest)]]);
  });

  test('on silent OT', async () => {
    const job = randomJob(numbersFrom('silent'), { inputs: [9, 9], outputs: [9], gates: 300 });
    await expectRight(await setUpBoth({ security, silent: true }), job);
  });
});

describe('one-way trips', () => {
  const job = randomJob(numbersFrom('trips'), { inputs: [8, 8], outputs: [8], gates: 100 });

  test.each([
    ['malicious', 14],
    ['semi-honest', 4],
  ])('a first %s run takes %i, with its set-up', async (security, trips) => {
    (await setUpBoth({ security }))[0].close(); // Loading the kernels is no trip.
    const link = countingTrips();
    const run = async (end, i) => job.run(await Party.setup(end, { party: i, security }), i);
    expect(await link.finish(Promise.all(link.ends.map(run)))).toEqual([job.outputs, job.outputs]);
    expect(link.trips).toBe(trips);
  });

  test('a precomputed run takes 5, and about 33 bytes an AND', async () => {
    const link = countingTrips();
    const large = randomJob(numbersFrom('trips'), { inputs: [8, 8], outputs: [8], gates: 2000, kinds: 'AND XOR' });
    const parties = await link.finish(setUpBoth({}, link.ends));
    await link.finish(Promise.all(parties.map((party) => party.precompute(large.circuit.andGates, 16))));
    await link.finish(expectRight(parties, large));
    expect(link.trips).toBe(5);
    expect(link.bytes).toBeLessThan(32.75 * large.circuit.andGates + 700);
  });
});
