import { concat } from '../../util/bytes.js';
import { fillRandom } from '../../util/random.js';
import { BLOCK, copyBits, DIGEST, type Party } from '../party.js';
import { AFTER_WINDOW, type Batched, type Span, WINDOW } from '../pipeline.js';
import type { CotSource, Cots } from '../source.js';
import { checkOpening, coinBytes, columnBytes, Matrix, needsReceipt } from './matrix.js';

/** SoftSpoken's receiver, for 1-of-2 and 1-of-N alike. docs/spec/extension.md numbers the steps of a batch. */
export class SoftSpokenReceiver implements CotSource {
  readonly #party: Party;
  /** The keys of the streams. */
  readonly #keys: Uint8Array;
  /** The sender's commitments to the coins that it has not yet opened, in order. */
  readonly #commitments: Uint8Array[];
  /** The corrections of long calls that may still be on their way, oldest first. */
  readonly #sent: Uint8Array[] = [];
  /** Those that have arrived. Their memory is used again, since fresh memory costs more than filling it. */
  readonly #delivered: Uint8Array[] = [];
  #latest: Matrix | undefined;

  constructor(party: Party, keys: Uint8Array, commitments: Uint8Array[]) {
    this.#party = party;
    this.#keys = keys;
    this.#commitments = commitments;
    party.session.onClose(() => {
      this.#sent.length = 0;
      this.#delivered.length = 0;
    });
  }

  async *take(span: Span, choices = this.#drawChoices(span.count)): Batched<Cots> {
    const { session, scheme, kernels, byAes } = this.#party;
    const { bits, bands, generator } = scheme.code;
    if (span.follows && needsReceipt(scheme, span)) await session.receive(0);
    const t = new Matrix(this.#party, span.count, this.#latest);
    this.#latest = t;
    t.choices = choices;
    const columns = this.#choiceColumns(t);

    let challenge: Uint8Array | undefined;
    const correct = (body: Uint8Array): void => {
      kernels.extReceiverMatrix(
        t.bytes,
        body,
        this.#keys,
        columns,
        generator,
        bits,
        bands,
        scheme.logK,
        t.blocks,
        Number(byAes),
        t.number,
      );
      if (scheme.check === 'fiat-shamir') challenge = t.fiatShamir(body);
    };
    const long = !span.answered && (span.leads || span.follows);
    // The sender has acknowledged the batch one window ago, and so has every message up to that one.
    if (long && span.follows) this.#delivered.push(...this.#sent.splice(0, this.#sent.length - (WINDOW - 1)));
    const message = session.post(t.correctionBytes, correct, long ? this.#delivered.pop() : undefined);
    if (long) this.#sent.push(message);

    if (scheme.check === 'interactive') {
      yield AFTER_WINDOW;
      challenge = await this.#receiveChallenge(t);
    }
    if (challenge) {
      const hashColumns = t.columnHash(challenge);
      session.postBytes(concat([hashColumns(columns), t.digest(hashColumns(t.bytes))]));
    }
    session.scratch.give(columns);
    return t;
  }

  #drawChoices(count: number): Uint8Array {
    const { session, scheme, kernels } = this.#party;
    const choices = fillRandom(session.scratch.take(Math.ceil((count * scheme.choiceBits) / 8)));
    if (scheme.choiceBits > 1) kernels.extClipChoices(choices, scheme.code.bits, count);
    else if (count % 8 > 0) kernels.extClipChoices(choices.subarray(-1), count % 8, 1);
    return choices;
  }

  /** A column for each bit of a choice. The rows past the last OT get random choices, which hide the rest in the check. */
  #choiceColumns({ count, blocks, choices }: Matrix): Uint8Array {
    const { session, scheme } = this.#party;
    const stride = columnBytes(blocks);
    const columns = session.scratch.take(scheme.code.bits * stride);
    for (let bit = 0; bit < scheme.code.bits; bit++) {
      const column = columns.subarray(bit * stride, bit * stride + blocks * BLOCK);
      fillRandom(column.subarray(Math.floor(count / 8)));
      copyBits(this.#party, column, 0, choices, { first: bit, count }, scheme.choiceBits);
    }
    return columns;
  }

  async #receiveChallenge(t: Matrix): Promise<Uint8Array> {
    const { session, scheme } = this.#party;
    const commitment = this.#commitments.shift();
    if (!commitment) return session.receive(DIGEST);
    const message = await session.receive(DIGEST + coinBytes(scheme) + DIGEST);
    const coin = message.subarray(DIGEST, -DIGEST);
    checkOpening(this.#party, 'sender', coin, commitment);
    t.coin = coin.subarray(0, scheme.rowBytes);
    this.#commitments.push(message.subarray(-DIGEST));
    return message.subarray(0, DIGEST);
  }
}
