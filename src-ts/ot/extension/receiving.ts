// The receiver's side of a batch, for 1-of-2 and 1-of-N alike.
import { concat, equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { fillRandom } from '../../util/random.js';
import { type Batch, BLOCK, coinBytes, columnBytes, commit, DIGEST, Extender, items, type Party } from './extender.js';
import { announce, type Batched, type Call, type Span } from './pipeline.js';

/** The rows to hash between two rests. At k = 2 they account for 128 KiB of corrections. */
const STEP_ROWS = 16_384;

export function checkOpening(party: Party, role: string, opening: Uint8Array, commitment: Uint8Array): void {
  if (equalVartime(commit(party, role, opening), commitment)) return;
  throw new OtError('PEER_CHEATED', `the ${role} opened a commitment to another value`, 'peer');
}

export class Receiving extends Extender {
  /** To the sender's coins that are not yet opened, in order. */
  readonly #commitments: Uint8Array[];
  /** The bits from one choice to the next: 1-of-2 packs them, and 1-of-N gives each whole bytes. */
  readonly #pitch: number;
  /** What to call on each receipt that is due, in order. */
  readonly #onReceipt: (() => void)[] = [];

  constructor(party: Party, eid: Uint8Array, keys: Uint8Array, commitments: Uint8Array[]) {
    super(party, eid, keys);
    const { bits, bands } = party.scheme.code;
    this.#commitments = commitments;
    this.#pitch = bands === 1 ? 1 : 8 * Math.ceil(bits / 8);
  }

  protected agree(call: Call): void {
    announce(this.session, call);
  }

  /** Builds the matrix T for the choices from number `first` on, and lets `read` see it. */
  async *extend<T>(span: Span, choices: Uint8Array, first: number, read: (batch: Batch) => T | Promise<T>): Batched<T> {
    const { session, scheme, kernels, keys } = this;
    const { bits, bands, generator } = scheme.code;
    if (span.follows && this.needsReceipts(span)) {
      await session.receive(0);
      this.#onReceipt.shift()?.();
    }
    const batch = this.nextBatch(span.count);
    const { matrix, blocks, group } = batch;
    const columns = this.#choiceColumns(batch, choices, first);
    let challenge: Uint8Array | undefined;
    const write = (body: Uint8Array): void => {
      kernels.extReceiverMatrix(matrix, body, keys, columns, generator, bits, bands, scheme.logK, blocks, group);
      if (scheme.check === 'fiat-shamir') challenge = this.fiatShamir(batch, body);
    };
    const long = !span.answered && (span.leads || span.follows);
    const acknowledge = session.post(this.correctionBytes(batch), write, long);
    if (span.leads && this.needsReceipts(span)) this.#onReceipt.push(acknowledge);
    if (scheme.check === 'interactive') {
      yield;
      challenge = await this.#challenge(batch);
      acknowledge();
    }
    if (challenge) {
      const weights = this.weights(batch, challenge);
      const digest = this.digest(this.hashColumns(matrix, weights, batch));
      const reply = concat([this.hashColumns(columns, weights, batch), digest]);
      session.post(reply.length, (body) => body.set(reply));
    }
    const result = await read(batch);
    session.scratch.give(matrix, columns);
    return result;
  }

  /**
   * `hash`, with rests. A browser passes only a little of a socket's queue to the network between two tasks, so without
   * them the link and the sender would stand idle while this side works.
   */
  async hashInSteps(out: Uint8Array, batch: Batch): Promise<void> {
    const whole = batch.count <= STEP_ROWS || this.scheme.hash === 'shake' || this.kernels.backend === 'x86';
    if (whole) return this.hash(out, batch);
    for (let first = 0; first < batch.count; first += STEP_ROWS) {
      await this.session.rest();
      const part = { first, count: Math.min(STEP_ROWS, batch.count - first) };
      this.hashPart(items(out, part), batch, part);
    }
  }

  /**
   * Waits for the sender's masked messages, and opens the chosen ones with `keys`.
   * @param answer Has a run of messages for each choice, or if just one, for choice 1.
   */
  async *open(
    out: Uint8Array,
    keys: Uint8Array,
    choices: Uint8Array,
    { runs, length }: NonNullable<Call['answer']>,
    firstPad: number,
  ): Batched<void> {
    yield;
    const [wholeBytes, first] = [Number(this.#pitch > 1), Number(runs === 1)];
    await this.session.consume(runs * out.length, (masked) =>
      this.kernels.extPick(out, masked, choices, wholeBytes, first, runs, length, out.length / length),
    );
    this.mask(out, keys, length, firstPad);
  }

  /** A column for each bit of a choice. The rows past the last OT get random choices, which hide the rest in the check. */
  #choiceColumns({ count, blocks }: Batch, choices: Uint8Array, first: number): Uint8Array {
    const stride = columnBytes(blocks);
    const columns = this.session.scratch.take(this.scheme.code.bits * stride);
    for (let bit = 0; bit < this.scheme.code.bits; bit++) {
      const column = columns.subarray(bit * stride, bit * stride + blocks * BLOCK);
      fillRandom(column.subarray(Math.floor(count / 8)));
      this.copyBits(column, 0, choices, first * this.#pitch + bit, count, this.#pitch);
    }
    return columns;
  }

  async #challenge(batch: Batch): Promise<Uint8Array> {
    const commitment = this.#commitments.shift();
    if (!commitment) return this.session.receive(DIGEST);
    const message = await this.session.receive(DIGEST + coinBytes(this.scheme) + DIGEST);
    const coin = message.subarray(DIGEST, -DIGEST);
    checkOpening(this.party, 'sender', coin, commitment);
    batch.coin = coin.subarray(0, this.rowBytes);
    this.#commitments.push(message.subarray(-DIGEST));
    return message.subarray(0, DIGEST);
  }
}
