// A pass shows that the sender has admitted an unlock, so that strangers cannot make a server scan.
import { checkTag, type Secret, SKEW_MS, tagOf } from '../../../server/secret.js';
import { concat, littleEndian, readU32, toHex, utf8 } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { randomBytes } from '../../../util/random.js';
import { FETCHES_PER_UNLOCK } from '../../format/calls.js';

const LIFETIME_MS = 300_000;
const LABEL = 'replica1/pass';

// A pass is its id, the route, the number of lookups, its expiry, and the tag of those and the table's name.
const [ROUTE_AT, COUNT_AT, EXPIRY_AT, TAG_AT] = [16, 32, 36, 44];

export class Passes {
  readonly #secret: Secret;
  /** The lookups fetched on each pass, by the minute in which it expires and then by the start of its id. */
  readonly #used = new Map<number, Map<number, number>>();

  constructor(secret: Secret) {
    this.#secret = secret;
  }

  issue(table: string, route: Uint8Array, count: number): Uint8Array {
    const body = concat([
      randomBytes(ROUTE_AT),
      route,
      littleEndian(count, 4),
      littleEndian(Date.now() + LIFETIME_MS, 8),
    ]);
    return concat([body, tagOf(this.#secret, LABEL, concat([body, utf8(table)]))]);
  }

  /** A pass for no lookups. A receiver shows it to the helper before it pays for any, to learn whether passes work. */
  trial(): Uint8Array {
    return this.issue('', new Uint8Array(COUNT_AT - ROUTE_AT), 0);
  }

  /** @throws {@link OtError} `UNAUTHORIZED` if this server would refuse that sender's passes. */
  checkTrial(pass: Uint8Array): void {
    this.#open('', pass);
  }

  /**
   * Spends some of a pass, and returns a function that gives that back.
   * @param route Of the link that shows the pass, in hex. A link to the sender has none.
   * @param stripes For a fetch from a shelf, which is counted apart: the pairs that each lookup needs there.
   */
  spend(table: string, pass: Uint8Array, lookups: number, route: string | undefined, stripes?: number): () => void {
    const { bytes, expiry, now } = this.#open(table, pass);
    if (route !== undefined && route !== toHex(bytes.subarray(ROUTE_AT, COUNT_AT))) {
      throw new OtError('UNAUTHORIZED', 'the pass was issued to another receiver');
    }
    const [counts, id] = [this.#countsFor(expiry, now), 2 * bytes.readUIntLE(0, 6) + (stripes ? 1 : 0)];
    const add = (change: number): void => void counts.set(id, (counts.get(id) ?? 0) + change);
    if ((counts.get(id) ?? 0) + lookups > FETCHES_PER_UNLOCK * readU32(pass, COUNT_AT) * (stripes ?? 1)) {
      throw new OtError('ALLOWANCE', 'the pass is used up: repeat the call, with its receipt if it has one');
    }
    add(lookups);
    return () => add(-lookups);
  }

  #open(table: string, pass: Uint8Array): { bytes: Buffer; expiry: number; now: number } {
    const bytes = Buffer.from(pass.buffer, pass.byteOffset, pass.length);
    checkTag(this.#secret, LABEL, concat([pass.subarray(0, TAG_AT), utf8(table)]), pass.subarray(TAG_AT));
    const [expiry, now] = [Number(bytes.readBigUInt64LE(EXPIRY_AT)), Date.now()];
    if (now > expiry + SKEW_MS || now < expiry - LIFETIME_MS - SKEW_MS) {
      throw new OtError('UNAUTHORIZED', "the pass has expired, or the two servers' clocks are over a minute apart");
    }
    return { bytes, expiry, now };
  }

  #countsFor(expiry: number, now: number): Map<number, number> {
    const minute = Math.ceil(expiry / SKEW_MS);
    const counts = this.#used.get(minute) ?? new Map();
    this.#used.set(minute, counts);
    for (const old of this.#used.keys()) if ((old + 1) * SKEW_MS < now) this.#used.delete(old);
    return counts;
  }
}
