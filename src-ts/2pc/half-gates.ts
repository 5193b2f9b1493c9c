// A run between semi-honest parties: half gates, on one OT for each of E's input bits.
import { GARBLED_LEN } from '../kernels/generated/circuit.js';
import { BLOCK, items } from '../ot/party.js';
import { wipe } from '../util/bytes.js';
import { agreeOnRun, bitAt, digestOf, inputsOf, type Job, labelInputs, outputsOf, packBits } from './job.js';
import { checkDone, type Session } from './session.js';

/** E's own labels are its OTs, chosen by its bits. Those for G's inputs come from the seed. */
async function enterInputs(session: Session, job: Job): Promise<Uint8Array> {
  const agreed = agreeOnRun(session, await digestOf(session, job.program), job);
  const wires = inputsOf(job, 1);
  const [ots, choices] = [session.secret(wires.length * BLOCK), packBits(wires, (i) => job.inputs[i])];
  if (session.party === 0) await (await session.sender).correlated(wires.length, { out: ots });
  else await (await session.receiver).correlated(choices, wires.length, { out: ots }).finally(() => wipe(choices));
  await agreed;

  const values = session.secret(1 + job.inputs.length).fill(1, 0, 1);
  values.set(job.inputs, 1);
  const labels = await labelInputs(session, job.program, values);
  for (const [first, i] of wires.entries()) labels.set(items(ots, { first, count: 1 }), (i + 1) * BLOCK);
  session.release(ots, values);
  return labels;
}

/** Returns a bit for each output wire, which is 0 where this party does not read it. */
export async function runHalfGates(session: Session, job: Job): Promise<Uint8Array> {
  const { kernels, link, delta, sid, party } = session;
  const { chunks, slots, outputSlots } = job.program;
  const labels = await enterInputs(session, job);

  session.pin(labels);
  for (const { gates, count, ands } of chunks) {
    const walk = [sid, session.number('and', ands), gates, count, ands, slots] as const;
    await session.pause();
    if (party === 0) {
      const tables = new Uint8Array(ands * GARBLED_LEN);
      checkDone(kernels.circuitHalfGarble(tables, labels, delta, ...walk));
      await link.send('gates', tables);
    } else checkDone(kernels.circuitHalfEvaluate(labels, await link.receive('gates', 0, ands * GARBLED_LEN), ...walk));
  }
  session.unpin(labels);

  // An output is the sum of the two parties' colours.
  const colourOf = (i: number): number => labels[outputSlots[i] * BLOCK] & 1;
  const [ours, theirs] = [outputsOf(job, party), outputsOf(job, 1 - party)];
  const outputs = new Uint8Array(outputSlots.length);
  if (theirs.length > 0) link.send('wires', packBits(theirs, colourOf));
  if (ours.length > 0) {
    const colours = await link.receive('wires', ours.length);
    for (const [at, i] of ours.entries()) outputs[i] = bitAt(colours, at) ^ colourOf(i);
  }
  session.release(labels);
  return outputs;
}
