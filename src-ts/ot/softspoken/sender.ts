import { concat, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { BLOCK, DIGEST, type Party } from '../party.js';
import { AFTER_WINDOW, type Batched, type Span } from '../pipeline.js';
import type { CotSource, Cots } from '../source.js';
import { coinBytes, commit, Matrix, needsReceipt } from './matrix.js';

export interface SenderSecrets {
  /** The keys of the streams. */
  keys: Uint8Array;
  /** The coins that it has committed to and not yet opened, in order. */
  coins: Uint8Array[];
  /** The digest of the trees that this side found, and the one that the receiver claimed. Empty without trees. */
  trees: { found: Uint8Array; claimed: Uint8Array };
}

export const drawCoin = ({ session, scheme }: Pick<Party, 'session' | 'scheme'>): Uint8Array =>
  session.hold(randomBytes(coinBytes(scheme)));

/** SoftSpoken's sender, for 1-of-2 and 1-of-N alike. docs/spec/extension.md numbers the steps of a batch. */
export class SoftSpokenSender implements CotSource {
  readonly #party: Party;
  readonly #secrets: SenderSecrets;
  #latest: Matrix | undefined;

  constructor(party: Party, secrets: SenderSecrets) {
    this.#party = party;
    this.#secrets = secrets;
  }

  async *take(span: Span): Batched<Cots> {
    const { session, scheme, kernels, delta, byAes } = this.#party;
    const { code, logK, check } = scheme;
    const { keys } = this.#secrets;
    const q = new Matrix(this.#party, span.count, this.#latest);
    this.#latest = q;

    const hashed = await session.borrow(q.correctionBytes, (corrections) => {
      if (span.leads && needsReceipt(scheme, span)) session.post(0);
      kernels.extSenderMatrix(q.bytes, corrections, keys, delta, code.bands, logK, q.blocks, Number(byAes), q.number);
      return check === 'fiat-shamir' ? q.fiatShamir(corrections) : undefined;
    });
    if (check === 'none') return q;

    const challenge = hashed ?? this.#sendChallenge(q);
    if (check === 'interactive') yield AFTER_WINDOW;
    this.#verify(q, challenge, await session.receive(code.bits * BLOCK + DIGEST));
    return q;
  }

  /** With the challenge goes this batch's coin, and a commitment to the coin of a later batch. */
  #sendChallenge(q: Matrix): Uint8Array {
    const { session, scheme } = this.#party;
    const { coins } = this.#secrets;
    const challenge = randomBytes(DIGEST);
    const coin = coins.shift();
    if (coin) {
      const next = drawCoin(this.#party);
      coins.push(next);
      session.postBytes(concat([challenge, coin, commit(this.#party, 'sender', next)]));
      q.coin = coin.slice(0, scheme.rowBytes);
      session.release(coin);
    } else session.postBytes(challenge);
    return challenge;
  }

  /** A bad tree and a bad column fail as one, so that the receiver cannot tell which of its guesses was wrong. */
  #verify(q: Matrix, challenge: Uint8Array, reply: Uint8Array): void {
    const { kernels, scheme, delta } = this.#party;
    const { bits, bands, generator } = scheme.code;
    const { trees } = this.#secrets;
    const hashes = q.columnHash(challenge)(q.bytes);
    kernels.extRemoveChoices(hashes, reply.subarray(0, -DIGEST), delta, generator, bits, bands);
    const digest = q.digest(hashes);
    const found = concat([digest, trees.found]);
    const status = kernels.extCompare(found, concat([reply.subarray(-DIGEST), trees.claimed]), found.length);
    wipe(digest, found);
    if (status < 0) throw new OtError('PEER_CHEATED', 'the receiver failed the consistency check', 'peer');
  }
}
