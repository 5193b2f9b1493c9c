// The timed parts of circuits.node.bench.js, which run in Node and in a browser. Both parties are in one process.
import { BufferedIO, secureMPC } from 'emp-wasm';
import { Circuit, Party } from 'helix-ot/2pc';
import { channelPair } from 'helix-ot/ot';
import { range } from '../support/range.js';
import { race, tick } from './measure.js';

const inputsFor = (party, values) => values.map((value, owner) => (owner === party ? value : undefined));
const valuesFor = ({ inputs }) => inputs.map((width, i) => BigInt.asUintN(width, 0x9e3779b97f4a7c15n ** BigInt(5 + i)));

const setUpBoth = (options, ends = channelPair()) =>
  Promise.all(ends.map((end, party) => Party.setup(end, { ...options, party })));

const runBoth = (parties, circuit) =>
  Promise.all(parties.map((party, i) => party.run(circuit, inputsFor(i, valuesFor(circuit)))));

/** A whole session, from the circuit's text. Returns both parties' outputs, and counts the bytes that they send. */
async function ours(text, traffic) {
  const ends = channelPair().map((end) => ({
    ...end,
    send(message) {
      traffic.ours += message.length;
      return end.send(message);
    },
  }));
  const play = async (end, i) => {
    const circuit = Circuit.parse(text);
    const party = await Party.setup(end, { party: i, backend: 'wasm-simd' });
    return { party, outputs: await party.run(circuit, inputsFor(i, valuesFor(circuit))) };
  };
  const played = await Promise.all(ends.map(play));
  for (const { party } of played) party.close();
  return played.map(({ outputs }) => outputs[0]);
}

/** The same in emp-wasm. In a browser it gives each party a worker, so there it may use two cores to our one. */
async function emp(text, circuit, mode, traffic) {
  const ios = range(2, (party) => {
    const send = (to, channel, bytes) => {
      traffic[mode] += bytes.length;
      ios[to].accept(channel, bytes);
    };
    return new BufferedIO(1 - party, send);
  });
  const play = async (value, party) => {
    const inputBits = Uint8Array.from(range(circuit.inputs[party], (i) => Number((value >> BigInt(i)) & 1n)));
    const job = {
      party,
      size: 2,
      circuit: text,
      inputBits,
      inputBitsPerParty: [...circuit.inputs],
      io: ios[party],
      mode,
    };
    return BigInt(`0b${(await secureMPC(job)).toReversed().join('')}`);
  };
  return Promise.all(valuesFor(circuit).map(play));
}

/** The best milliseconds, and the bytes, of a session of ours and of one in each of emp-wasm's `modes`. */
export async function raceEmp({ text, modes, rounds }) {
  const circuit = Circuit.parse(text);
  const [answer] = circuit.evaluate(valuesFor(circuit));
  const bytes = {};
  const checked = (name, session) => async () => {
    bytes[name] = 0;
    if ((await session()).some((output) => output !== answer)) throw new Error(`${name} gave a wrong output`);
  };
  const contestants = { ours: checked('ours', () => ours(text, bytes)) };
  for (const mode of modes) contestants[mode] = checked(mode, () => emp(text, circuit, mode, bytes));
  // A browser is still tearing emp-wasm's workers down after its session, which must not count against the next.
  return { ms: await race(contestants, { rounds, sampleMs: 500, restMs: 500 }), bytes };
}

/** The best milliseconds of a tick, and of both parties' run after `precompute`. */
export async function afterPrecompute({ text }) {
  const [circuit, parties] = [Circuit.parse(text), await setUpBoth({ backend: 'wasm-simd' })];
  const RUNS = 16;
  await Promise.all(parties.map((party) => party.precompute(RUNS * circuit.andGates, RUNS * 256)));
  const [ticking, ms] = [await tick(), { tick: Infinity, run: Infinity }];
  for (let run = 0; run < RUNS; run++) {
    ms.tick = Math.min(ms.tick, (await race({ ticking }, { rounds: 1, sampleMs: 10 })).ticking);
    const start = performance.now();
    await runBoth(parties, circuit);
    ms.run = Math.min(ms.run, performance.now() - start);
  }
  for (const party of parties) party.close();
  return ms;
}

/**
 * The best milliseconds of a tick, and of a semi-honest run. The parties take turns on one thread, and G's last table
 * marks the change of turn, so `garbler` and `evaluator` are each one party's time.
 */
export async function semiHonest({ text, backend }) {
  const [g, e] = channelPair();
  let sentAt = 0;
  const send = (message) => {
    if (message.length > 10_000) sentAt = performance.now();
    return g.send(message);
  };
  const [circuit, parties] = [
    Circuit.parse(text),
    await setUpBoth({ backend, security: 'semi-honest' }, [{ ...g, send }, e]),
  ];
  const ms = { garbler: Infinity, evaluator: Infinity };
  async function both() {
    const start = performance.now();
    await runBoth(parties, circuit);
    ms.garbler = Math.min(ms.garbler, sentAt - start);
    ms.evaluator = Math.min(ms.evaluator, performance.now() - sentAt);
  }
  const best = await race({ tick: await tick(), both });
  for (const party of parties) party.close();
  return { ...ms, tick: best.tick, ands: circuit.andGates };
}
