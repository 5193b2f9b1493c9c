// The sender's side of a batch, for 1-of-2 and 1-of-N alike.
import { concat, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { type Batch, BLOCK, coinBytes, commit, DIGEST, Extender, type Party } from './extender.js';
import { type Batched, type Call, expectCall, type Span } from './pipeline.js';

export interface SenderSecrets {
  delta: Uint8Array;
  /** Committed to, and not yet opened, in order. */
  coins: Uint8Array[];
  /** The digest of the trees that this side found, and the one that the receiver claimed. Empty without trees. */
  trees: { found: Uint8Array; claimed: Uint8Array };
}

export const drawCoin = ({ session, scheme }: Party): Uint8Array => session.hold(randomBytes(coinBytes(scheme)));

export class Sending extends Extender {
  readonly #secrets: SenderSecrets;

  constructor(party: Party, eid: Uint8Array, keys: Uint8Array, secrets: SenderSecrets) {
    super(party, eid, keys);
    this.#secrets = secrets;
  }

  get delta(): Uint8Array {
    return this.#secrets.delta;
  }

  protected agree(call: Call): Promise<void> {
    return expectCall(this.session, call);
  }

  /** Builds the matrix Q, and lets `read` see it only once the check has passed. */
  async *extend<T>(span: Span, read: (batch: Batch) => T): Batched<T> {
    const { session, scheme } = this;
    const batch = this.nextBatch(span.count);
    const challenge = await session.consume(this.correctionBytes(batch), (corrections) => {
      if (span.leads && this.needsReceipts(span)) session.post(0);
      const { matrix, blocks, group } = batch;
      const { code, logK } = scheme;
      this.kernels.extSenderMatrix(matrix, corrections, this.keys, this.delta, code.bands, logK, blocks, group);
      if (scheme.check === 'fiat-shamir') return this.fiatShamir(batch, corrections);
      return scheme.check === 'interactive' ? this.#challenge(batch) : undefined;
    });
    if (scheme.check === 'interactive') yield;
    if (challenge) this.#verify(batch, challenge, await session.receive(scheme.code.bits * BLOCK + DIGEST));
    const result = read(batch);
    session.scratch.give(batch.matrix);
    return result;
  }

  /** With the challenge goes this batch's coin, and a commitment to one for a later batch. */
  #challenge(batch: Batch): Uint8Array {
    const parts = [randomBytes(DIGEST)];
    const { coins } = this.#secrets;
    const coin = coins.shift();
    if (coin) {
      const next = drawCoin(this.party);
      coins.push(next);
      parts.push(coin.slice(), commit(this.party, 'sender', next));
      batch.coin = coin.slice(0, this.rowBytes);
      this.session.release(coin);
    }
    const message = concat(parts);
    this.session.post(message.length, (body) => body.set(message));
    return parts[0];
  }

  /** A bad tree and a bad column fail as one, so that the receiver cannot tell which of its guesses was wrong. */
  #verify(batch: Batch, challenge: Uint8Array, reply: Uint8Array): void {
    const { bits, bands, generator } = this.scheme.code;
    const { trees } = this.#secrets;
    const hashes = this.hashColumns(batch.matrix, this.weights(batch, challenge), batch);
    this.kernels.extRemoveChoices(hashes, reply.subarray(0, -DIGEST), this.delta, generator, bits, bands);
    const digest = this.digest(hashes);
    const found = concat([digest, trees.found]);
    const status = this.kernels.extCompare(found, concat([reply.subarray(-DIGEST), trees.claimed]), found.length);
    wipe(digest, found);
    if (status < 0) throw new OtError('PEER_CHEATED', 'the receiver failed the consistency check', 'peer');
  }
}
