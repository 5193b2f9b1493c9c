import { Circuit, Party } from 'helix-ot/2pc';
import { channelPair } from 'helix-ot/ot';
import { onTestFinished } from 'vitest';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { randomCircuit } from './circuits.js';
import { evaluate, read } from './model.js';

/** A repeatable source of whole numbers below its argument. */
export function numbersFrom(seed) {
  const random = seeded(seed);
  return (limit) => Buffer.from(random(4)).readUInt32LE() % limit;
}

/** Both parties, which are closed when the test ends. */
export async function setUpBoth(options, ends = channelPair()) {
  const parties = await Promise.all(ends.map((end, party) => Party.setup(end, { ...options, party })));
  onTestFinished(() => parties.forEach((party) => void party.close()));
  return parties;
}

const toValue = (bits) => bits.reduceRight((value, bit) => 2n * value + BigInt(bit), 0n);

/** A random circuit with random inputs, as the library and the model each take it, and what each party should get. */
export function randomJob(below, shape, { owners = [0, 1], outputsTo = shape.outputs.map(() => 'both') } = {}) {
  const text = randomCircuit(below, shape);
  const [circuit, netlist] = [Circuit.parse(text), read(text)];
  const inputs = shape.inputs.map((width) => range(width).map(() => below(2)));
  const answer = evaluate(netlist, inputs.flat());
  const outputs = shape.outputs.map((width) => answer.splice(0, width));
  const forEachWire = (values, each) => values.flatMap((bits, i) => bits.map(() => each(i)));
  const wires = {
    owners: forEachWire(inputs, (i) => owners[i]),
    readers: forEachWire(outputs, (i) => (outputsTo[i] === 'both' ? 3 : 1 << outputsTo[i])),
    bits: inputs.flat(),
  };
  return {
    circuit,
    inputs: inputs.map(toValue),
    outputs: outputs.map(toValue),
    run: (party, i) =>
      party.run(
        circuit,
        inputs.map((bits, v) => (owners[v] === i ? toValue(bits) : undefined)),
        { outputsTo },
      ),
    expected: (i) => outputs.map((bits, v) => (outputsTo[v] === 1 - i ? undefined : toValue(bits))),
    runModel: (model) => model.run(netlist, wires),
    expectedBits: (i) => outputs.filter((_, v) => outputsTo[v] !== 1 - i).flat(),
  };
}

/** Wraps a channel, and collects the whole messages that it sends on each multiplexed name. */
export function recording(channel) {
  const [sent, pieces] = [{}, {}];
  const send = (frame) => {
    const name = Buffer.from(frame.subarray(2, 2 + frame[1])).toString();
    sent[name] ??= [];
    pieces[name] ??= [];
    if (frame[0] <= 0xa1) pieces[name].push(frame.subarray(2 + frame[1]));
    if (frame[0] === 0xa1) sent[name].push(Buffer.concat(pieces[name].splice(0)));
    return channel.send(frame);
  };
  return { ...channel, send, sent };
}

/** Two channels that deliver in rounds, each once both parties have gone quiet. A round is a one-way trip. */
export function countingTrips() {
  const [ends, held, link] = [channelPair(), [], { trips: 0, bytes: 0 }];
  link.ends = ends.map((end) => ({ ...end, send: (message) => void held.push([end, message]) }));
  link.finish = async (work) => {
    let done = false;
    const result = work.finally(() => {
      done = true;
    });
    for (link.trips = 0, link.bytes = 0; ; link.trips++) {
      // A party that is at work yields for single tasks.
      for (let quiet = 0, count = -1; quiet < 50; quiet = count === held.length ? quiet + 1 : 0) {
        count = held.length;
        await new Promise(setImmediate);
      }
      if (done) return result;
      for (const [end, message] of held.splice(0)) {
        link.bytes += message.length;
        end.send(message);
      }
    }
  };
  return link;
}
