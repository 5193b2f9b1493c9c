// A lookup in a table of ranges is two lookups by key, in one version: the page of each point, and then its range's record.
// A page loads this file only for such a table. docs/spec/ranges.md says why the servers learn nothing from the second.
import '../../lookup/preloaded.js';
import type { Connection } from '../../lookup/method.js';
import { keyOfRange, pointOf, WHAT_POINTS_ARE } from '../../lookup/points.js';
import type { CallOptions, Points } from '../../lookup/types.js';
import { wipe } from '../../util/bytes.js';
import { pacer } from '../../util/pace.js';
import { randomBytes } from '../../util/random.js';
import { xof } from '../../util/xof.js';
import { openEntry } from '../format/entries.js';
import { HASH_BYTES, type Manifest } from '../format/manifest.js';
import { blockStartsOf, countBelow, keyOfPage, rangeOnPage } from '../format/ranges.js';
import type { Checked, Grant, Lookup, Table } from './steps.js';

type Ranges = NonNullable<Manifest['ranges']>;

const startsOf = new WeakMap<Ranges, bigint[]>();

/** The error does not quote the key. */
function pointsOf({ query }: Lookup, points: Points): bigint[] {
  return (query.keys ?? []).map((key, i) => {
    const point = typeof key === 'string' ? pointOf(key.trim(), points) : undefined;
    if (point !== undefined) return point;
    const which = query.count > 1 ? `key ${i + 1} of ${query.count}` : 'the key';
    throw new TypeError(`this is a table of ranges, and ${which} is not ${WHAT_POINTS_ARE[points]}`);
  });
}

/** One call's search of one version. It lasts through the call's attempts, so that no page is fetched twice. */
export class RangeSearch {
  readonly table: Table;
  /** The first of its two lookups. */
  readonly pages: Lookup;
  /** The second, once the pages have been read. */
  records: Lookup | undefined;
  /** Whether the pages hashed to the version. It decides only whether the second unlock can be a repeat. */
  valid = true;
  readonly #kernels: Connection['kernels'];
  readonly #call: Lookup;
  readonly #ranges: Ranges;
  readonly #points: bigint[];

  /** @throws {TypeError} if a key is no point of this table. */
  constructor(kernels: Connection['kernels'], call: Lookup, table: Table) {
    const ranges = table.manifest.ranges as Ranges;
    this.table = table;
    this.#kernels = kernels;
    this.#call = call;
    this.#ranges = ranges;
    this.#points = pointsOf(call, ranges.points);

    const starts = startsOf.get(ranges) ?? blockStartsOf(ranges.index);
    startsOf.set(ranges, starts);
    const keys = this.#points.map((point) => keyOfPage(starts[countBelow(starts, point + 1n) - 1]));
    const onProgress: CallOptions['onProgress'] = (progress) => {
      if (progress.phase === 'fetch') call.options.onProgress?.({ ...progress, phase: 'locate' });
    };
    this.pages = this.#lookupOf('pages', keys, onProgress, () => call.checked);
  }

  /** Makes the second lookup. A point in no range, a filler and a false page each take the same steps as any other. */
  async read({ secrets }: Grant, [buckets, ...shelf]: Checked[]): Promise<void> {
    const [call, keys, pause] = [this.#call, [] as string[], pacer()];
    for (const [rank, secret] of secrets.entries()) {
      const page = openEntry(this.#kernels, secret, buckets.pairs[rank]) ?? new Uint8Array();
      keys.push(keyOfRange(rangeOnPage(page, this.#ranges.pageBytes, this.#points[rank] ?? 0n)));
      wipe(page);
      await pause();
    }
    this.valid = [buckets, ...shelf].every(({ valid }) => valid);
    // Keys from a false page must not be kept for a repeat, which would take their misses for true ones.
    const isSpent = (): boolean => call.checked || !this.valid;
    this.records = this.#lookupOf('records', keys.slice(0, call.query.count), call.options.onProgress, isSpent);
  }

  /**
   * The sender sees which unlocks are repeats. So what makes one is the same points in the same contents, and never the
   * same keys: that would show it two points on one page, or whether a publication had moved a point's range.
   */
  #lookupOf(round: string, keys: string[], onProgress: CallOptions['onProgress'], isSpent: () => boolean): Lookup {
    const [kernels, { scope, query, options }] = [this.#kernels, this.#call];
    const [{ roots }, { index, pageBytes }] = [this.table.manifest, this.#ranges];
    const subject = xof(kernels, HASH_BYTES, 'replica1/ranges', round, roots, index, pageBytes, this.#points.join());
    // After a false answer the unlock is never a repeat. Otherwise it would show whether the false bytes had changed a key.
    const seed = [randomBytes(HASH_BYTES), options.receipt][Number(this.valid)];
    const receipt = options.receipt && xof(kernels, HASH_BYTES, 'replica1/receipt', seed as Uint8Array, subject);
    scope.defer(() => wipe(subject, receipt ?? subject));
    return {
      scope,
      query: { ...query, keys },
      options: { ...options, receipt, onProgress },
      subject,
      get checked() {
        return isSpent();
      },
    };
  }
}
