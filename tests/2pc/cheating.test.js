// The library against the model, which cheats, over real OTs.
import { randomBytes } from 'node:crypto';
import { Party } from 'helix-ot/2pc';
import { channelPair, multiplex, OtReceiver, OtSender } from 'helix-ot/ot';
import { describe, expect, test, vi } from 'vitest';
import { range } from '../support/range.js';
import { bitsIn, blocksIn, ModelParty } from './model.js';
import { CHUNK } from './small-chunks.js';
import { numbersFrom, randomJob, recording } from './support.js';

vi.mock('../../src-ts/2pc/sizes.js', () => import('./small-chunks.js'));

const JOB = randomJob(numbersFrom('cheats'), { inputs: [5, 5], outputs: [5], gates: 45, kinds: 'AND' });
const flipping = (at, mask) => (bytes) => Uint8Array.from(bytes).with(at, bytes.at(at) ^ mask);
const flip = flipping(0, 1);
const spoil = (bytes) => randomBytes(bytes.length);

/** The model on a channel. `cheats.otDelta` is added to the delta of its OTs. */
function modelOn(channel, party, cheats) {
  const [shared, names] = [multiplex(channel), {}];
  const named = (name) => {
    names[name] ??= shared.open(name);
    return names[name];
  };
  const delta = randomBytes(16);
  delta[0] = (delta[0] & ~3) | (party === 0 ? 3 : 1);
  const [own, other] = ['GE'[party], 'GE'[1 - party]];
  const otDelta = delta.map((byte, i) => (i === 0 ? byte ^ (cheats.otDelta ?? 0) : byte));
  const sender = OtSender.setup(named(`ot ${own}`), { delta: otDelta, ids: { sender: own, receiver: other } });
  const receiver = OtReceiver.setup(named(`ot ${other}`), { ids: { sender: other, receiver: own } });
  Promise.allSettled([sender, receiver]);
  const world = {
    delta: blocksIn(delta)[0],
    random: (_, length) => randomBytes(length),
    send: (name, message) => named(name).send(message),
    receive: (name) => named(name).receive(),
    sendOts: async (count) => blocksIn(await (await sender).correlated(count)),
    async receiveOts(count) {
      const choices = randomBytes(Math.ceil(count / 8));
      return [bitsIn(choices, count), blocksIn(await (await receiver).correlated(choices, count))];
    },
  };
  return new ModelParty(party, world, { chunk: CHUNK, cheats });
}

/** Runs jobs against a cheat. Returns the honest party's last result or its error, and what it sent on each name. */
async function against(cheater, cheats, jobs = [JOB]) {
  const [near, far] = channelPair();
  const [channel, model] = [recording(near), modelOn(far, cheater, cheats)];
  const cheating = (async () => {
    await model.greet();
    for (const job of jobs) await job.runModel(model);
  })().catch(() => {});
  const outcome = { sent: channel.sent };
  const party = await Party.setup(channel, { party: 1 - cheater });
  try {
    for (const job of jobs) outcome.result = await job.run(party, 1 - cheater);
  } catch (error) {
    outcome.error = error;
    await expect(party.precompute(1, 1)).rejects.toMatchObject({ code: 'CLOSED' });
    await expect(far.receive()).rejects.toMatchObject({ code: 'CLOSED' });
  }
  party.close();
  await cheating;
  return outcome;
}

const countsOf = (sent) => ['batch 0', 'gates', 'wires'].map((name) => sent[name].length);

// A batch is R, S, the commitment, the coin and the buckets' opening. `gates` has the Beaver opening, and G's tables.
// `wires` has the inputs, G's seed, the check and the outputs. So these are the messages that an honest G and an honest
// E may have sent when each step fails.
const STEPS = {
  equality: [
    [4, 0, 0],
    [4, 0, 0],
  ],
  bucket: [
    [5, 0, 0],
    [5, 0, 0],
  ],
  beaver: [
    [5, 1, expect.toBeOneOf([1, 2])],
    [5, 1, 1],
  ],
  check: [
    [5, 2, 2],
    [5, 1, 2],
  ],
  output: [
    [5, 2, 4],
    [5, 1, 2],
  ],
};

describe.each([
  ['G', 0],
  ['E', 1],
])('a cheating %s', (role, cheater) => {
  test('gets the right result while it is honest', async () => {
    const { result, sent } = await against(cheater, {});
    expect(result).toEqual(JOB.outputs);
    expect(countsOf(sent)).toEqual(cheater === 0 ? [5, 1, 3] : [5, 2, 4]);
  });

  test.each(
    [
      ['a wrong R throughout', 'equality', { R: spoil }],
      ['a wrong bit of S', 'equality', { S: flip }],
      ['another delta than in the OTs', 'equality', { otDelta: 4 }],
      ['a coin not committed to', 'equality', { coin: flip }],
      ["the peer's commitment and coin echoed", 'equality', { R: spoil, echo: ['commitment', 'coin'] }],
      ["a wrong bit of a bucket's opening", 'bucket', { bucket: flip }],
      ['a wrong e', 'beaver', { beaver: flip }],
      ['a wrong f', 'beaver', { beaver: flipping(0, 2) }],
      ['wrong tables', 'check', { tables: spoil }, 'G'],
      ['a wrong colour', 'check', { colours: flip }, 'G'],
      ['a wrong seed', 'check', { seed: flip }, 'G'],
      ['a NAND garbled for an AND', 'check', { nand: true }, 'G'],
      ['a wrong masked value', 'check', { masked: flip }, 'E'],
      ['a wrong check tag', 'check', { 'check tag': flip }],
      ['a wrong bit of an output mask', 'output', { output: flip }],
    ].filter(([, , , by = role]) => by === role),
  )('with %s fails at the %s', async (_, step, cheats) => {
    const { result, error, sent } = await against(cheater, cheats);
    expect(result).toBeUndefined();
    expect(error).toMatchObject({ code: 'PEER_CHEATED', message: expect.stringContaining(step), retryable: false });
    expect(countsOf(sent)).toEqual(STEPS[step][1 - cheater]);
  });

  test.each(['beaver', 'check', 'output'])('with the %s tag of an earlier run fails there', async (step) => {
    const tags = [];
    const { error } = await against(cheater, { [`${step} tag`]: (tag) => tags.push(tag) && tags[0] }, [JOB, JOB]);
    expect(tags.length).toBe(2);
    expect(error).toMatchObject({ code: 'PEER_CHEATED', message: expect.stringContaining(step) });
  });

  test.each([1, 2, 3])('changes nothing by adding %i to the low bits of its OTs', async (otDelta) => {
    expect((await against(cheater, { otDelta })).result).toEqual(JOB.outputs);
  });

  test.each([
    ['a short R', { R: (bytes) => bytes.subarray(1) }],
    ['a long coin', { coin: () => randomBytes(33) }],
    ['short digests', { digests: (bytes) => bytes.subarray(0, -1) }],
    ['a padding bit among its inputs', { inputs: flipping(0, 0x80) }],
    ['a padding bit in an opening', { beaver: flipping(-1, 0x80) }],
  ])('with %s is a bad message', async (_, cheats) => {
    expect((await against(cheater, cheats)).error).toMatchObject({ code: 'BAD_MESSAGE' });
  });

  test('with another digest is refused before any of a batch is answered', async () => {
    const { error, sent } = await against(cheater, { digests: flipping(40, 1) });
    expect(error).toMatchObject({ code: 'UNSUPPORTED', message: 'the two sides run different circuits' });
    // Its OT sender has sent only its set-up, and no challenge.
    expect([countsOf(sent), sent[`ot ${'GE'[1 - cheater]}`].length]).toEqual([[0, 0, 0], 1]);
  });
});

describe.each(['R', 'tables'])('one wrong row of %s', (step) => {
  test.each([0n, 1n])(
    "is caught about half the time when E's input is %i, and otherwise changes nothing",
    async (bit) => {
      const below = numbersFrom('one row');
      const isWanted = ({ circuit, inputs }) =>
        inputs[0] === bit && circuit.evaluate([0n, 1n])[0] < circuit.evaluate([1n, 1n])[0];
      const job = range(200)
        .map(() => randomJob(below, { inputs: [1, 1], outputs: [1], gates: 1, kinds: 'AND' }, { owners: [1, 0] }))
        .find(isWanted);
      // Thirty runs all go one way with a chance of 2^-29.
      const outcomes = new Set();
      for (let run = 0; run < 30 && outcomes.size < 2; run++) {
        const { result, error } = await against(0, { [step]: flip }, [job]);
        outcomes.add(error?.code ?? String(result));
      }
      expect(outcomes).toEqual(new Set(['PEER_CHEATED', String(job.outputs)]));
    },
  );
});

describe('with several chunks', () => {
  const job = randomJob(numbersFrom('chunks'), {
    inputs: [5, 5],
    outputs: [5],
    gates: 2 * CHUNK.ands + 9,
    kinds: 'AND',
  });

  test("G answers no later check when E withholds a chunk's tag", async () => {
    const { error, sent } = await against(1, { withholds: 0 }, [job]);
    expect(error).toMatchObject({ code: 'PEER_CHEATED', message: expect.stringContaining('check') });
    // The second chunk's tables ran ahead. On `wires` there are only the inputs and the seed.
    expect([sent.gates.length, sent.wires.length]).toEqual([4, 2]);
  });

  test("E shows nothing of a later chunk until G's tag has passed", async () => {
    const { error, sent } = await against(0, { 'check tag': flip }, [job]);
    expect(error).toMatchObject({ code: 'PEER_CHEATED' });
    expect(sent.wires.length).toBe(2);
  });

  test.each([0, 1])(
    'a later batch that fails ends the run before its triples are used, at party %i',
    async (cheater) => {
      let batch = 0;
      const { error, sent } = await against(cheater, { bucket: (bytes) => (batch++ === 1 ? flip(bytes) : bytes) }, [
        job,
      ]);
      expect(error).toMatchObject({ code: 'PEER_CHEATED', message: expect.stringContaining('bucket') });
      expect(sent.gates.length).toBe(cheater === 0 ? 1 : 2);
    },
  );
});

test("a peer that joins a party's two OTs is refused", async () => {
  const [near, far] = channelPair();
  const shared = multiplex(far);
  const [calls, ...ots] = ['calls', 'ot G', 'ot E'].map((name) => shared.open(name));
  const setUp = Party.setup(near, { party: 0 });
  calls.send((await calls.receive()).with(1, 1));
  for (const [from, to] of [ots, ots.toReversed()]) from.receive().then(to.send, () => {});
  await expect(setUp).rejects.toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining('ids') });
});
