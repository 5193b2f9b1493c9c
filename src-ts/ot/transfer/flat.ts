// COTs that were made before their choices were known: precomputed ones, and those of a silent source.
import { EXT_ROWS_PER_KEY } from '../../kernels/generated/extension.js';
import { BLOCK, hashKeys, items, NOTHING, type Party, type Range, shakeRows } from '../party.js';
import type { Batched, Span } from '../pipeline.js';
import type { CotSource, Cots, RandomCotSource } from '../source.js';

/** Some rows of a batch whose numbers, from `index` on, are consecutive. */
export interface Run extends Range {
  index: number;
  coin?: Uint8Array;
}

/** A batch of COTs, row after row in scratch arrays, which its source fills. */
export class FlatCots implements Cots {
  readonly count: number;
  readonly bytes: Uint8Array;
  readonly choices: Uint8Array;
  readonly runs: Run[] = [];
  readonly #party: Party;

  constructor(party: Party, count: number) {
    const { scratch } = party.session;
    this.#party = party;
    this.count = count;
    this.bytes = scratch.take(count * BLOCK);
    this.choices = party.role === 'receiver' ? scratch.take(Math.ceil(count / 8)).fill(0) : NOTHING;
  }

  get index(): number {
    return this.runs[0].index;
  }

  /**
   * Beaver's derandomisation. The receiver sends a bit for each OT, set where the choice that it wants differs from the
   * random one that it has. There the sender adds delta to its row, which exchanges the two messages.
   */
  async rechoose(wanted?: Uint8Array): Promise<void> {
    const { session, kernels, delta } = this.#party;
    if (!wanted) {
      kernels.flatShift(this.bytes, await session.receive(Math.ceil(this.count / 8)), delta, this.count);
      return;
    }
    kernels.extXor(this.choices, wanted, wanted.length);
    session.postBytes(this.choices);
    this.choices.set(wanted);
    session.scratch.give(wanted);
  }

  rows(out: Uint8Array): void {
    out.set(this.bytes);
  }

  hash(out: Uint8Array, other?: Uint8Array): void {
    const hash = this.#party.scheme.hash === 'shake' ? hashByShake : hashByAes;
    for (const run of this.runs)
      hash(this.#party, run, items(this.bytes, run), items(out, run), other && items(other, run));
  }

  release(): void {
    this.#party.session.scratch.give(this.bytes, this.choices);
  }
}

function hashByAes(
  party: Party,
  { index, count, coin }: Run,
  rows: Uint8Array,
  out: Uint8Array,
  other?: Uint8Array,
): void {
  const keys = hashKeys(party, { first: index, count }, coin);
  const [firstKey, skip] = [Math.floor(index / EXT_ROWS_PER_KEY), index % EXT_ROWS_PER_KEY];
  const [others, delta] = other ? [other, party.delta] : [NOTHING, NOTHING];
  const tweaked = Number(party.scheme.hash === 'tmmo');
  party.kernels.flatHash(out, others, rows, delta, keys, firstKey, skip, tweaked, other ? 1 : 0, count);
}

function hashByShake(
  party: Party,
  { index, count, coin }: Run,
  rows: Uint8Array,
  out: Uint8Array,
  other?: Uint8Array,
): void {
  const { kernels, session, delta } = party;
  const [shifted, everyRow] = [session.scratch.take(rows.length), new Uint8Array(Math.ceil(count / 8)).fill(0xff)];
  shifted.set(rows);
  if (coin) kernels.flatShift(shifted, everyRow, coin, count);
  shakeRows(party, out, shifted, index);
  if (other) {
    kernels.flatShift(shifted, everyRow, delta, count);
    shakeRows(party, other, shifted, index);
  }
  session.scratch.give(shifted);
}

/** Numbers the COTs of a source that draws its own choices, and lets the receiver choose after all. */
export function withChoices(party: Party, source: RandomCotSource): CotSource {
  let index = 0;
  return {
    drawsChoices: true,
    async *take({ count, chosen }: Span, choices?: Uint8Array): Batched<Cots> {
      const cots = new FlatCots(party, count);
      cots.runs.push({ first: 0, count, index });
      index += count;
      yield* source.fill(cots.bytes, cots.choices, count);
      if (chosen) await cots.rechoose(choices);
      return cots;
    },
  };
}
