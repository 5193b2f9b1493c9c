import { BLOCK, copyBits, items, type Party } from '../party.js';
import type { Batched, Span } from '../pipeline.js';
import type { CotSource, Cots } from '../source.js';
import { FlatCots, type Run } from './flat.js';

/** A stored batch. Its range is the rows that are not yet spent, and `index` is the number of the first of them. */
interface Stored extends Run {
  rows: Uint8Array;
  choices: Uint8Array;
}

/**
 * COTs that were made ahead of time, kept unhashed so that they can serve any flavour. Each is wiped here as it is handed
 * out, so none is used twice.
 */
export class PrecomputedOts implements CotSource {
  readonly drawsChoices = true;
  readonly #party: Party;
  readonly #stored: Stored[] = [];
  #count = 0;

  constructor(party: Party) {
    this.#party = party;
    party.session.onClose(() => {
      this.#stored.length = this.#count = 0;
    });
  }

  get count(): number {
    return this.#count;
  }

  add(cots: Cots): void {
    const { session } = this.#party;
    const { count, index, coin } = cots;
    session.checkOpen();
    const [rows, choices] = [session.hold(new Uint8Array(count * BLOCK)), session.hold(cots.choices.slice())];
    cots.rows(rows);
    this.#stored.push({ first: 0, count, index, coin, rows, choices });
    this.#count += count;
  }

  // biome-ignore lint/correctness/useYield: these COTs need no round trip.
  async *take({ count, chosen }: Span, choices?: Uint8Array): Batched<Cots> {
    this.#party.session.checkOpen();
    const cots = new FlatCots(this.#party, count);
    for (let filled = 0; filled < count; ) filled += this.#moveOldest(cots, filled);
    this.#count -= count;
    if (chosen) await cots.rechoose(choices);
    return cots;
  }

  /** Moves as much of the oldest batch as fits into `cots` from row `first` on, and returns how many rows that is. */
  #moveOldest(cots: FlatCots, first: number): number {
    const [oldest] = this.#stored;
    const { rows, choices, index, coin } = oldest;
    const count = Math.min(oldest.count, cots.count - first);
    const spent = { first: oldest.first, count };
    cots.runs.push({ first, count, index, coin });
    cots.bytes.set(items(rows, spent), first * BLOCK);
    items(rows, spent).fill(0);
    if (this.#party.role === 'receiver') {
      copyBits(this.#party, cots.choices, first, choices, spent);
      copyBits(this.#party, choices, spent.first, new Uint8Array(Math.ceil(count / 8)), { first: 0, count });
    }
    Object.assign(oldest, { first: spent.first + count, count: oldest.count - count, index: index + count });
    if (oldest.count === 0) {
      this.#stored.shift();
      for (const array of [rows, choices]) this.#party.session.release(array);
    }
    return count;
  }
}
