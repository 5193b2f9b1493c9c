// What SoftSpoken's two roles share: the bit matrix of a batch, and their halves of the consistency check.
import { EXT_ROWS_PER_KEY } from '../../kernels/generated/extension.js';
import { hasAesInstructions } from '../../kernels/kernels.js';
import { equalVartime, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { xof } from '../../util/xof.js';
import { BLOCK, DIGEST, derive, hashKeys, items, NOTHING, type Party, type Range, shakeRows } from '../party.js';
import type { Span } from '../pipeline.js';
import type { Scheme } from '../scheme.js';
import type { Role } from '../settings.js';
import type { Cots } from '../source.js';

/** The rows to hash between two rests. At k = 2 they account for 128 KiB of corrections. */
const STEP_ROWS = 16_384;

/** `HX_EXT_COLUMN_LEN` in src-c/extension/matrix.h. */
export const columnBytes = (blocks: number): number => Math.ceil(blocks / 8) * 128 + 64;

/** A coin is a row's worth of random bytes, and then 32 that keep its commitment from revealing them. */
export const coinBytes = ({ rowBytes }: Scheme): number => rowBytes + DIGEST;

type Committer = Pick<Party, 'kernels' | 'sid'>;

export const commit = ({ kernels, sid }: Committer, role: Role, opening: Uint8Array): Uint8Array =>
  xof(kernels, DIGEST, 'ot1/coin', sid, role, opening);

export function checkOpening(party: Committer, role: Role, opening: Uint8Array, commitment: Uint8Array): void {
  if (equalVartime(commit(party, role, opening), commitment)) return;
  throw new OtError('PEER_CHEATED', `the ${role} opened a commitment to another value`, 'peer');
}

/** Whether the sender must acknowledge a batch, since no answer or challenge tells the receiver that it keeps up. */
export const needsReceipt = ({ check }: Scheme, { answered }: Span): boolean => !answered && check !== 'interactive';

/** The COTs of one batch, as a matrix with a row for each, stored column after column. */
export class Matrix implements Cots {
  readonly count: number;
  readonly index: number;
  /** Its height in blocks of 128 rows, with the padding and the check's block. */
  readonly blocks: number;
  /** The batch's number, which is the nonce of its streams. */
  readonly number: number;
  readonly bytes: Uint8Array;
  coin?: Uint8Array;
  choices: Uint8Array = NOTHING;
  readonly #party: Party;

  /** It follows on from the one before, so that no nonce and no OT's number is used twice. */
  constructor(party: Party, count: number, before?: Matrix) {
    const { scheme, session, kernels } = party;
    this.#party = party;
    this.count = count;
    this.index = before ? before.index + Math.ceil(before.count / EXT_ROWS_PER_KEY) * EXT_ROWS_PER_KEY : 0;
    this.blocks = Math.ceil(count / 128) + Number(scheme.check !== 'none');
    this.number = before ? before.number + 1 : 0;
    this.bytes = session.scratch.take(8 * scheme.rowBytes * columnBytes(this.blocks), kernels);
  }

  /** The length of the receiver's message for this batch. */
  get correctionBytes(): number {
    const { rowBytes, logK } = this.#party.scheme;
    return ((8 * rowBytes) >> logK) * this.blocks * BLOCK;
  }

  rows(out: Uint8Array, offset: Uint8Array = new Uint8Array(this.#party.scheme.rowBytes)): void {
    const { kernels, scheme } = this.#party;
    kernels.extRows(out, this.bytes, offset, scheme.code.bands, Number(scheme.check !== 'none'), this.count);
  }

  hash(out: Uint8Array, other?: Uint8Array): void {
    const { kernels, scheme, delta } = this.#party;
    if (scheme.hash !== 'shake') {
      this.#hashByAes(out, { first: 0, count: this.count }, other);
      return;
    }
    this.#hashByShake(out, this.coin);
    if (!other) return;
    const offset = new Uint8Array(delta);
    if (this.coin) kernels.extXor(offset, this.coin, BLOCK);
    this.#hashByShake(other, offset);
    wipe(offset);
  }

  /**
   * A browser passes only a little of a socket's queue to the network between two tasks, so without rests the link and
   * the sender would stand idle while the receiver hashes.
   */
  async hashInSteps(out: Uint8Array): Promise<void> {
    const { kernels, scheme, session } = this.#party;
    if (this.count <= STEP_ROWS || scheme.hash === 'shake' || hasAesInstructions(kernels)) return this.hash(out);
    for (let first = 0; first < this.count; first += STEP_ROWS) {
      await session.rest();
      const part = { first, count: Math.min(STEP_ROWS, this.count - first) };
      this.#hashByAes(items(out, part), part);
    }
  }

  release(): void {
    this.#party.session.scratch.give(this.bytes, this.choices);
  }

  /** The check's challenge, where it is a hash of the receiver's message and not the sender's choice. */
  fiatShamir(corrections: Uint8Array): Uint8Array {
    return derive(this.#party, DIGEST, 'ot1/fs', this.number, this.count, corrections);
  }

  /** Returns the check's hash for a challenge, which takes each column of this height to one block. */
  columnHash(challenge: Uint8Array): (columns: Uint8Array) => Uint8Array {
    const weights = derive(this.#party, (this.blocks - 1) * BLOCK, 'ot1/chi', this.number, challenge);
    return (columns) => {
      const hashes = new Uint8Array((columns.length / columnBytes(this.blocks)) * BLOCK);
      this.#party.kernels.extHashColumns(hashes, columns, weights, hashes.length / BLOCK, this.blocks);
      return hashes;
    };
  }

  /** Reduces the columns' hashes to what the parties compare, and wipes them. */
  digest(hashes: Uint8Array): Uint8Array {
    const digest = derive(this.#party, DIGEST, 'ot1/chk', hashes);
    wipe(hashes);
    return digest;
  }

  /** `first` is a multiple of 1,024. */
  #hashByAes(out: Uint8Array, { first, count }: Range, other?: Uint8Array): void {
    const { kernels, scheme, delta } = this.#party;
    const keys = hashKeys(this.#party, { first: this.index + first, count }, this.coin);
    const [others, offset] = other ? [other, delta] : [NOTHING, NOTHING];
    const firstKey = (this.index + first) / EXT_ROWS_PER_KEY;
    const [tweaked, paired] = [Number(scheme.hash === 'tmmo'), other ? 1 : 0];
    const [before, after] = [first / EXT_ROWS_PER_KEY, this.blocks - Math.ceil((first + count) / 128)];
    kernels.extHashRows(out, others, this.bytes, offset, keys, firstKey, tweaked, paired, before, after, count);
  }

  #hashByShake(out: Uint8Array, offset?: Uint8Array): void {
    const { session, scheme, kernels } = this.#party;
    const rows = session.scratch.take(this.count * scheme.rowBytes, kernels);
    this.rows(rows, offset);
    shakeRows(this.#party, out, rows, this.index);
    session.scratch.give(rows);
  }
}
