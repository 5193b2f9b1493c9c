// The triples and input masks that are ready, and the batches that make more. Each is handed out once.
import { SHARE_LEN, TRIPLE_LEN } from '../kernels/generated/circuit.js';
import { wipe } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import type { Session } from './session.js';
import { ShareSource } from './shares.js';
import { BATCHES_AHEAD, shapeFor } from './sizes.js';
import { makeTriples, sharesFor } from './triples.js';

export interface Amount {
  triples: number;
  masks: number;
}

class Pool {
  count = 0;
  readonly #session: Session;
  readonly #itemBytes: number;
  readonly #parts: Uint8Array[] = [];
  /** The bytes of the first part that have been taken. */
  #taken = 0;

  constructor(session: Session, itemBytes: number) {
    this.#session = session;
    this.#itemBytes = itemBytes;
  }

  add(part: Uint8Array): void {
    if (part.length === 0) this.#session.release(part);
    else this.#parts.push(part);
    this.count += part.length / this.#itemBytes;
  }

  /** Moves the oldest items into a secret of the caller's. No copy stays here, and nothing is ever put back. */
  take(count: number): Uint8Array {
    if (count > this.count) throw new OtError('LIMIT', 'the pool has run dry');
    this.count -= count;
    const length = count * this.#itemBytes;
    if (this.#taken === 0 && this.#parts[0]?.length === length) return this.#parts.shift() as Uint8Array;
    const out = this.#session.secret(length);
    for (let at = 0; at < length; ) {
      const piece = this.#parts[0].subarray(this.#taken, this.#taken + length - at);
      out.set(piece, at);
      wipe(piece);
      at += piece.length;
      this.#taken += piece.length;
      if (this.#taken < this.#parts[0].length) break;
      this.#session.release(...this.#parts.splice(0, 1));
      this.#taken = 0;
    }
    return out;
  }
}

export class Pools {
  readonly triples: Pool;
  readonly masks: Pool;
  readonly #session: Session;
  readonly #source: ShareSource;

  constructor(session: Session) {
    this.triples = new Pool(session, TRIPLE_LEN);
    this.masks = new Pool(session, SHARE_LEN);
    this.#session = session;
    this.#source = new ShareSource(session);
  }

  /** What must be made before each of these amounts is taken, in turn. It depends on counts alone. */
  shortfalls(needs: Amount[]): Amount[] {
    const left = { triples: this.triples.count, masks: this.masks.count };
    return needs.map((need) => {
      const [triples, masks] = [Math.max(0, need.triples - left.triples), Math.max(0, need.masks - left.masks)];
      left.triples += (triples && shapeFor(triples).count) - need.triples;
      left.masks += masks - need.masks;
      return { triples, masks };
    });
  }

  /**
   * Makes a batch for each amount, several at a time, and yields as each joins the pools. One joins only after its own
   * checks have passed, and those of all before it.
   */
  async *fill(amounts: Amount[]): AsyncGenerator<void, void> {
    const start = (amount: Amount) => this.#session.link.watch(this.#make(amount));
    const underWay = amounts.slice(0, BATCHES_AHEAD - 1).map(start);
    for (let next = BATCHES_AHEAD - 1; ; next++) {
      if (next < amounts.length) underWay.push(start(amounts[next]));
      const made = await underWay.shift();
      if (!made) return;
      this.triples.add(made.triples);
      this.masks.add(made.masks);
      yield;
    }
  }

  async #make(amount: Amount): Promise<{ triples: Uint8Array; masks: Uint8Array }> {
    const session = this.#session;
    const masks = session.secret(amount.masks * SHARE_LEN);
    if (amount.triples + amount.masks === 0) return { triples: session.secret(0), masks };
    const shape = amount.triples > 0 ? shapeFor(amount.triples) : undefined;
    // The numbers are taken before the first wait, so that they follow the order of the amounts.
    const batch = shape && {
      ...shape,
      number: session.number('batch'),
      first: session.number('leaky', shape.rows * shape.count),
    };
    const spent = batch ? sharesFor(batch) : 0;
    const shares = await this.#source.make(spent + amount.masks);
    await session.pause();
    session.kernels.circuitCopyShares(masks, shares.subarray(spent * SHARE_LEN), amount.masks);
    const triples = batch
      ? await makeTriples(session, batch, shares.subarray(0, spent * SHARE_LEN))
      : session.secret(0);
    session.release(shares);
    return { triples, masks };
  }
}
