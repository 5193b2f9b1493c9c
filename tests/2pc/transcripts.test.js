// Given the library's randomness and OTs, the model must send the very same messages, on every name.
import { channelPair, OtReceiver, OtSender } from 'helix-ot/ot';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { BACKENDS } from '../support/backends.js';
import { bitsIn, blocksIn, ModelParty } from './model.js';
import { CHUNK } from './small-chunks.js';
import { countingTrips, numbersFrom, randomJob, recording, setUpBoth } from './support.js';

vi.mock('../../src-ts/2pc/sizes.js', () => import('./small-chunks.js'));
afterEach(() => vi.restoreAllMocks());

/** Notes each party's delta, and everything that its OTs give it. */
function watchOts() {
  const seen = [0, 1].map(() => ({ q: [], t: [], choices: [] }));
  for (const [Role, role] of [
    [OtSender, 'sender'],
    [OtReceiver, 'receiver'],
  ]) {
    const { setup } = Role;
    vi.spyOn(Role, 'setup').mockImplementation(async (channel, options) => {
      const own = seen['GE'.indexOf(options.ids[role])];
      if (options.delta) [own.delta] = blocksIn(options.delta);
      const ot = await setup(channel, options);
      const [stream, call] = [ot.correlatedStream.bind(ot), ot.correlated.bind(ot)];
      const note = (blocks) => own[role === 'sender' ? 'q' : 't'].push(...blocksIn(blocks));
      ot.correlated = (...args) => call(...args).then(note);
      ot.correlatedStream = async function* (...args) {
        for await (const chunk of stream(...args)) {
          note(chunk.q ?? chunk.messages);
          if (chunk.choices) own.choices.push(...bitsIn(chunk.choices, chunk.count));
          yield chunk;
        }
      };
      return ot;
    });
  }
  return seen;
}

/** The model of one party, which hears what the library's other party sent, and draws what its own drew. */
function modelOf(party, security, ots, transcripts) {
  const [ours, theirs] = [transcripts[party], structuredClone(transcripts[1 - party])];
  const sent = {};
  const drawn = (purpose) => {
    if (purpose === 'nonce') return ours.calls[0].subarray(-32);
    const name = purpose === 'seed' ? 'wires' : `batch ${purpose.slice(5) % 3}`;
    return ours[name][(sent[name]?.length ?? 0) + (purpose === 'seed' ? 0 : 1)];
  };
  const world = {
    delta: ots.delta ?? 0n,
    random: drawn,
    send(name, message) {
      sent[name] = [...(sent[name] ?? []), Buffer.from(message)];
    },
    receive: (name) => Buffer.from(theirs[name].shift()),
    sendOts: (count) => ots.q.splice(0, count),
    receiveOts: (count) => [ots.choices.splice(0, count), ots.t.splice(0, count)],
  };
  return { model: new ModelParty(party, world, { security, chunk: CHUNK }), sent };
}

const inHex = (transcript) =>
  Object.entries(transcript)
    .filter(([name]) => !name.startsWith('ot '))
    .sort()
    .flatMap(([name, messages]) => messages.map((message, i) => `${name} ${i}: ${message.toString('hex')}`));

describe.each(['malicious', 'semi-honest'])('%s', (security) => {
  // circuits.test.js runs the other back ends against the first.
  test.each([BACKENDS[0], 'wasm-simd'])('two runs on %s', async (backend) => {
    const below = numbersFrom(`${security} transcripts`);
    const jobs = [
      randomJob(
        below,
        { inputs: [9, 5, 3], outputs: [4, 3, 6], gates: 900 },
        { owners: [1, 0, 1], outputsTo: [0, 'both', 1] },
      ),
      randomJob(below, { inputs: [7, 30], outputs: [11], gates: 500, kinds: 'XOR XOR INV AND' }),
    ];
    // Past 512 ANDs the gates' hash has changed its key.
    expect(jobs[0].circuit.andGates + jobs[1].circuit.andGates).toBeGreaterThan(512);
    const script = async (party, run) => {
      const first = await run(jobs[0]);
      if (security === 'malicious') await party.precompute(40, 5);
      return [first, await run(jobs[1])];
    };

    const [seen, ends] = [watchOts(), channelPair().map(recording)];
    const parties = await setUpBoth({ security, backend }, ends);
    const results = await Promise.all(parties.map((party, i) => script(party, (job) => job.run(party, i))));
    expect(results).toEqual([0, 1].map((i) => jobs.map((job) => job.expected(i))));

    const transcripts = ends.map(({ sent }) => sent);
    for (const party of [0, 1]) {
      const { model, sent } = modelOf(party, security, seen[party], transcripts);
      await model.greet();
      expect(await script(model, (job) => job.runModel(model))).toEqual(jobs.map((job) => job.expectedBits(party)));
      expect(inHex(transcripts[party])).toEqual(inHex(sent));
      expect([seen[party].q, seen[party].t]).toEqual([[], []]);
      if (security === 'malicious') expect(model.counts.batch).toBeGreaterThan(4);
    }
    expect(seen[0].delta & 3n).toBe(3n);
    if (security === 'malicious') expect(seen[1].delta & 3n).toBe(1n);
  });
});

test('work runs ahead, so a further chunk takes under 4 trips where alone it would take 12', async () => {
  const trips = [];
  for (const chunks of [3, 12]) {
    const shape = { inputs: [4, 4], outputs: [4], gates: chunks * CHUNK.ands, kinds: 'AND' };
    const [job, link] = [randomJob(numbersFrom('ahead'), shape), countingTrips()];
    const parties = await link.finish(setUpBoth({}, link.ends));
    expect(await link.finish(Promise.all(parties.map(job.run)))).toEqual([job.outputs, job.outputs]);
    trips.push(link.trips);
  }
  expect((trips[1] - trips[0]) / 9).toBeLessThan(4);
});
