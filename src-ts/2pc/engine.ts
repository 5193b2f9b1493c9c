// An engine for the npm package mpc-framework: named values in and out, over its two callbacks.
import { type Channel, closedError } from '../channel/channel.js';
import { checkBytes, checkOneOf } from '../util/arguments.js';
import { OtError } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import { Circuit, fromBits, toBits } from './circuit.js';
import { emptyJob, type Job } from './job.js';
import { Party } from './party.js';
import { checkedOptions, type PartyOptions } from './session.js';

/** An honest peer stays within its windows, which come to less than this. */
const MAX_QUEUED_BYTES = 2 ** 26;
/** What a queued message costs besides its bytes. */
const OVERHEAD_BYTES = 256;

/** A named input or output, on `width` wires from `address` on. Its `type` is `'number'` or `'bool'`. */
export interface EngineValue {
  name: string;
  type: unknown;
  address: number;
  width: number;
}

/** A circuit as `summon-ts` compiles it, with `boolifyWidth`. */
export interface EngineCircuit {
  bristol: string;
  info: { constants: EngineValue[]; inputs: EngineValue[]; outputs: EngineValue[] };
  mpcSettings: { name: string; inputs: string[]; outputs: string[] }[];
}

export interface EngineSession {
  /** @throws RangeError for a message from anyone but the other party. The run goes on. */
  handleMessage(from: string, message: Uint8Array): void;
  /** This party's outputs, by name. */
  output(): Promise<Record<string, unknown>>;
}

/** A view of a value's wires, in an array whose first wire has the address `base`. */
function wiresOf(wires: Uint8Array, { name, type, address, width }: EngineValue, base = 0): Uint8Array {
  checkOneOf(`the type of "${name}"`, type, ['number', 'bool']);
  const start = address - base;
  if (
    !(Number.isInteger(start) && Number.isInteger(width) && start >= 0 && width > 0 && start + width <= wires.length)
  ) {
    throw new RangeError(`the wires of "${name}" are not among the circuit's inputs or outputs`);
  }
  return wires.subarray(start, start + width);
}

function encode({ name, type, width }: EngineValue, value: unknown): Uint8Array {
  const fits = type === 'bool' ? typeof value === 'boolean' : typeof value === 'bigint' || Number.isSafeInteger(value);
  if (!fits) throw new TypeError(`the input "${name}" must be ${type === 'bool' ? 'true or false' : 'a whole number'}`);
  return toBits(`the input "${name}"`, BigInt(value as number), width);
}

/** A number that is too large for a `number` to hold exactly stays a `bigint`. */
function decode({ type }: EngineValue, bits: Uint8Array): unknown {
  const value = fromBits(bits);
  if (type === 'bool') return value !== 0n;
  return value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

function jobFor({ bristol, info, mpcSettings }: EngineCircuit, party: number, input: Record<string, unknown>): Job {
  if (info.constants.length > 0 || /\sA[A-Z][a-z]/.test(bristol)) {
    throw new RangeError('the circuit is arithmetic, and must be Boolean: compile it with boolifyWidth');
  }
  const job = emptyJob(Circuit.programOf(Circuit.parse(bristol)));
  // Summon leaves an unused input out of `info`, so only `mpcSettings` says which names are known.
  const stray = Object.keys(input).find((name) => !mpcSettings[party].inputs.includes(name));
  if (stray !== undefined) throw new TypeError(`"${stray}" is not one of this party's inputs`);

  const NOBODY = 2;
  job.owners.fill(NOBODY);
  for (const value of info.inputs) {
    const [first, second] = mpcSettings.map(({ inputs }) => inputs.includes(value.name));
    if (first === second) throw new RangeError(`the input "${value.name}" must belong to exactly one party`);
    const owners = wiresOf(job.owners, value);
    if (owners.some((owner) => owner !== NOBODY)) throw new RangeError(`the input "${value.name}" overlaps another`);
    owners.fill(Number(second));
    if (Number(second) === party) wiresOf(job.inputs, value).set(encode(value, input[value.name]));
  }
  if (job.owners.includes(NOBODY))
    throw new RangeError(`input wire ${job.owners.indexOf(NOBODY)} is in no named input`);

  for (const [reader, { outputs }] of mpcSettings.entries()) {
    for (const name of outputs) {
      const value = info.outputs.find((output) => output.name === name);
      if (!value) throw new RangeError(`the output "${name}" is not in the circuit`);
      const readers = wiresOf(job.readers, value, job.program.outputAddress);
      readers.set(readers.map((others) => others | (1 << reader)));
    }
  }
  return job;
}

/** The framework has no backpressure, so what arrives is queued up to a bound. An empty message means hanging up. */
function queuedChannel(send: Channel['send'], joinInTime: boolean): Channel & { deliver(message: Uint8Array): void } {
  const inbox = new Queue<Uint8Array>();
  let queuedBytes = 0;
  let joined = joinInTime;
  return {
    send,
    // No silence counts until the peer has joined.
    heardAt: () => (joined ? -Infinity : performance.now()),
    deliver(message) {
      joined = true;
      queuedBytes += message.length + OVERHEAD_BYTES;
      if (message.length === 0) inbox.end(closedError());
      else if (queuedBytes > MAX_QUEUED_BYTES)
        inbox.end(new OtError('LIMIT', 'the peer sent too much at once', 'peer'));
      else inbox.put(new Uint8Array(message));
    },
    async receive(signal) {
      const message = await inbox.take(signal);
      queuedBytes -= message.length + OVERHEAD_BYTES;
      return message;
    },
    close: () => inbox.end(closedError()),
  };
}

/**
 * Runs a two-party program of `mpc-framework`. The first party in `mpcSettings` garbles. It waits without limit for the
 * other party to join, unless `startTimeoutMs` or `signal` says otherwise.
 * @example
 * const session = new Protocol(circuit, new HelixEngine()).join('alice', { a: 3 }, send);
 */
export class HelixEngine {
  readonly #options: PartyOptions;

  constructor(options: PartyOptions = {}) {
    this.#options = checkedOptions('HelixEngine', options);
  }

  /** @throws TypeError or RangeError, before anything is sent, if the circuit or an input cannot be used. */
  run(
    circuit: EngineCircuit,
    name: string,
    input: Record<string, unknown>,
    send: (to: string, message: Uint8Array) => void,
  ): EngineSession {
    const names = circuit.mpcSettings.map((settings) => settings.name);
    if (names.length !== 2 || names[0] === names[1]) throw new RangeError('HelixEngine takes exactly two parties');
    checkOneOf('name', name, names);
    const party = name === names[0] ? 0 : 1;
    const [job, peer] = [jobFor(circuit, party, input), names[1 - party]];
    const read = circuit.info.outputs.filter((value) => circuit.mpcSettings[party].outputs.includes(value.name));
    const channel = queuedChannel((message) => send(peer, message), this.#options.startTimeoutMs !== undefined);

    const compute = async (): Promise<Record<string, unknown>> => {
      const own = await Party.setup(channel, { ...this.#options, party });
      const bits = await own.runWires(job).finally(() => own.close());
      const { outputAddress } = job.program;
      return Object.fromEntries(read.map((value) => [value.name, decode(value, wiresOf(bits, value, outputAddress))]));
    };
    const output = compute();
    // `output()` may be called late or never, and the framework has no other way to tell the peer of a failure.
    output.catch(() => send(peer, new Uint8Array())).catch(() => {});
    return {
      handleMessage(from, message) {
        checkBytes('message', message);
        if (from !== peer) throw new RangeError('a message came from someone other than the other party');
        channel.deliver(message);
      },
      output: () => output,
    };
  }
}
