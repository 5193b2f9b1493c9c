import type { Channel } from '../channel/channel.js';
import type { Backend } from '../kernels/kernels.js';
import { checkInteger, checkOneOf, checkSignal } from '../util/arguments.js';
import { wipe } from '../util/bytes.js';
import { Closable } from '../util/disposable.js';
import { checkOptions } from '../util/options.js';
import { runAuthenticated } from './authenticated.js';
import { MAX_END_WIRES } from './bristol.js';
import { byValue, Circuit, checkList, fromBits, toBits } from './circuit.js';
import { runHalfGates } from './half-gates.js';
import { emptyJob, type Job } from './job.js';
import { Pools } from './pools.js';
import { checkedOptions, PARTY_OPTIONS, type PartyOptions, Session } from './session.js';
import { CHUNK } from './sizes.js';

/** So many triples take 512 MiB. */
const MAX_PRECOMPUTED = 2 ** 22;

export interface RunOptions {
  /** Who gets each output value. `'both'` by default. Both sides must pass the same. */
  outputsTo?: readonly (0 | 1 | 'both')[];
  /** Aborting a run closes the party. */
  signal?: AbortSignal;
}

/**
 * One of two parties that compute circuits. Both make the same calls in the same order, and calls made at once are
 * queued. A bad argument changes nothing. Any other failure wipes the party and closes its channel.
 * @example
 * const party = await Party.setup(channel, { party: 0 });
 * const [richer] = await party.run(circuit, [1_000_000n, undefined]);
 */
export class Party extends Closable {
  readonly #session: Session;
  readonly #pools: Pools;

  private constructor(session: Session) {
    super();
    this.#session = session;
    this.#pools = new Pools(session);
  }

  /**
   * Takes over the channel, and runs the base OTs. Party 0 garbles, and party 1 evaluates.
   * @throws {@link OtError} `UNSUPPORTED`, naming the setting, if the peer's differ.
   */
  static async setup(channel: Channel, options: { party: 0 | 1 } & PartyOptions): Promise<Party> {
    checkOptions('Party.setup', options, `party ${PARTY_OPTIONS}`);
    checkOneOf('party', options?.party, [0, 1]);
    const { party, ...rest } = options;
    return new Party(await Session.setUp(channel, party, checkedOptions('Party.setup', rest)));
  }

  get backend(): Backend {
    return this.#session.kernels.backend;
  }

  /**
   * Does the work that needs no circuit, for so many more AND gates and input bits, of both parties together. Later runs
   * spend it. Semi-honest parties have no such work.
   */
  async precompute(andGates: number, inputBits: number): Promise<void> {
    checkInteger('andGates', andGates, 0, MAX_PRECOMPUTED);
    checkInteger('inputBits', inputBits, 0, MAX_END_WIRES);
    const session = this.#session;
    const amounts = Array.from({ length: Math.max(1, Math.ceil(andGates / CHUNK.ands)) }, (_, i) => ({
      triples: Math.min(CHUNK.ands, andGates - i * CHUNK.ands),
      masks: i === 0 ? inputBits : 0,
    }));
    await session.call(async () => {
      if (session.security === 'semi-honest') return;
      const agreed = session.agree('precompute', {
        'the two sides precompute different counts': [andGates, inputBits],
      });
      for await (const _ of this.#pools.fill(amounts));
      await agreed;
    });
  }

  /**
   * Computes a circuit. `inputs` has this party's values, and `undefined` for the other's. An output that goes only to
   * the other is `undefined`.
   * @throws {@link OtError} `PEER_CHEATED` if a check fails. `UNSUPPORTED` if the circuits or `outputsTo` differ, or if both
   * parties or neither supply an input.
   */
  async run(
    circuit: Circuit,
    inputs: readonly (bigint | undefined)[],
    options: RunOptions = {},
  ): Promise<(bigint | undefined)[]> {
    const [program, { party }] = [Circuit.programOf(circuit), this.#session];
    checkOptions('run', options, 'outputsTo signal');
    const { outputsTo = program.outputs.map(() => 'both' as const), signal } = options;
    checkSignal(signal);
    checkList('inputs', inputs, program.inputs);
    checkList('outputsTo', outputsTo, program.outputs);

    const job = emptyJob(program);
    const owners = byValue(job.owners, program.inputs);
    for (const [i, bits] of byValue(job.inputs, program.inputs).entries()) {
      owners[i].fill(inputs[i] === undefined ? 1 - party : party);
      if (inputs[i] !== undefined) bits.set(toBits(`inputs[${i}]`, inputs[i], bits.length));
    }
    for (const [i, readers] of byValue(job.readers, program.outputs).entries()) {
      checkOneOf(`outputsTo[${i}]`, outputsTo[i], [0, 1, 'both']);
      const to: number | 'both' = outputsTo[i];
      readers.fill(to === 'both' ? 3 : 1 << to);
    }
    const isOurs = outputsTo.map((to) => to !== 1 - party);
    const bits = await this.runWires(job, signal);
    return byValue(bits, program.outputs).map((value, i) => (isOurs[i] ? fromBits(value) : undefined));
  }

  /** @internal */
  runWires(job: Job, signal?: AbortSignal): Promise<Uint8Array> {
    const session = this.#session;
    const run = () =>
      session.security === 'malicious' ? runAuthenticated(session, this.#pools, job) : runHalfGates(session, job);
    return session.call(run, signal).finally(() => wipe(job.inputs));
  }

  /** Wipes every secret, fails any call that is under way, and closes the channel. Safe to call twice. */
  close(): void {
    this.#session.close();
  }
}
