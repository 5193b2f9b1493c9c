// The versions of a table that one server can answer for. They follow `Versions`, as fast as preprocessing allows: when
// one version is ready, the next to be prepared is the newest by then, and those in between are skipped.
import { OtError } from '../../../util/errors.js';
import { Listeners } from '../../../util/listeners.js';
import { Scope } from '../../../util/scope.js';
import { type RowLayout, rowLayoutOf } from '../../format/rows.js';
import type { Answering } from '../scan.js';
import type { Scanner } from '../scanner.js';
import type { Version, Versions } from '../versions.js';
import { answerLookups, type Lookup, lookupsPerPass } from './answer.js';
import { checkFits, LINGERING_BYTES, mostDifferenceBytes, spareBytesOf } from './memory.js';
import { masksOf, type PreparedHalf, Preparer, planFor } from './prepare.js';

/** The buckets or the shelf of a version that is held. */
export interface HeldHalves {
  readonly layout: RowLayout;
  /** Both halves' masks, `layout.maskBytes` in all. */
  readonly masks: Uint8Array;
  /**
   * `layout.bodyBytes` for each `layout.requestBytes` of the requests.
   * @throws {@link OtError} as `Scanner.submit` does, and `BUSY` if updates have left the version too far behind.
   */
  answer(requests: Uint8Array, identity: string, scope?: Scope): Promise<Uint8Array>;
}

/** A version that stays answerable for the length of a call. */
export interface HeldVersion extends HeldHalves {
  readonly version: Version;
  readonly shelf?: HeldHalves;
}

interface PreparedRound extends Omit<HeldHalves, 'answer'> {
  readonly halves: PreparedHalf[];
}

interface Prepared {
  readonly version: Version;
  /** For the buckets, and then for the shelf if there is one. */
  readonly rounds: PreparedRound[];
  /** Ends when no more calls or lookups may use it. */
  readonly scope: Scope;
  holds: number;
  /** Its memory is in use until the last of these is over. */
  passes: number;
  /** Whether only the holds that it already has keep it. It takes no more, or they could delay a switch for ever. */
  expired: boolean;
}

/** How long a replaced version waits for receivers that have only just read its manifest, if its memory can be spared. */
const LINGER_MS = 10_000;

const arraysOf = (versions: Prepared[]): Set<Uint8Array> =>
  new Set(
    versions
      .flatMap(({ rounds }) => rounds.flatMap(({ halves }) => halves))
      .flatMap(({ paths, blocks }) => [paths, ...blocks]),
  );

const bytesOf = (versions: Prepared[]): number => [...arraysOf(versions)].reduce((sum, { length }) => sum + length, 0);

export class PreparedVersions {
  readonly #versions: Versions;
  readonly #scanner: Scanner;
  readonly #preparer: Preparer;
  readonly #scope = new Scope();
  readonly #changes = new Listeners<void>();
  readonly #refusals = new Listeners<OtError>();
  readonly #releases = new Listeners<void>();
  /** Oldest first. */
  #prepared: Prepared[] = [];
  #lastTried: string | undefined;
  #following = false;

  /** Hears when a newer version can be answered for. Returns a function that stops listening. */
  readonly onChange = this.#changes.add;
  /** Hears why a version was not prepared. The one before it is still served. */
  readonly onRefusal = this.#refusals.add;
  /** Resolves when the first version is prepared. It rejects if that one is refused, or on `close`. */
  readonly ready: Promise<void>;

  constructor(versions: Versions, scanner: Scanner) {
    this.#versions = versions;
    this.#scanner = scanner;
    this.#preparer = new Preparer(scanner.threads);
    this.ready = this.#scope.race(
      new Promise((resolve, reject) => {
        this.onChange(resolve);
        this.onRefusal(reject);
      }),
    );
    // Whoever does not wait for it hears of a refusal through `onRefusal`.
    this.ready.catch(() => {});
    this.#scope.defer(versions.onChange(this.#follow));
    void this.#follow();
  }

  get newest(): Version | undefined {
    return this.#prepared.at(-1)?.version;
  }

  /** The memory that the prepared versions take, beyond the replica's. */
  get bytes(): number {
    return bytesOf(this.#prepared);
  }

  find(version: string): Version | undefined {
    return this.#answerable(version)?.version;
  }

  /** Keeps a version answerable until the scope ends. It is undefined if that version is gone, or was never prepared. */
  hold(version: string, scope: Scope): HeldVersion | undefined {
    const prepared = this.#answerable(version);
    if (!prepared) return undefined;
    const held = new Scope(prepared.scope);
    prepared.holds++;
    held.defer(() => {
      prepared.holds--;
      this.#dropOld();
    });
    held.defer(scope.defer(held.end));
    const [buckets, shelf] = prepared.rounds.map((round) => {
      const answering = this.#answering(prepared, round);
      const answer = (requests: Uint8Array, identity: string, within?: Scope): Promise<Uint8Array> => {
        const waiting = new Scope(held);
        if (within) waiting.defer(within.defer(waiting.end));
        return this.#scanner.submit(answering, requests, identity, waiting).finally(waiting.end);
      };
      return { layout: round.layout, masks: round.masks, answer };
    });
    return { version: prepared.version, ...buckets, shelf };
  }

  /** @throws {@link OtError} `BUSY` if the queue has no room for these lookups now. */
  checkRoom(identity: string, lookups: number): void {
    this.#scanner.checkRoom(identity, lookups);
  }

  /** Rejects the lookups that wait. It leaves the versions and the scanner as they are. */
  close(): void {
    this.#scope.end(new OtError('CLOSED', 'the table is no longer served'));
    this.#prepared = [];
  }

  #answerable(version: string): Prepared | undefined {
    return this.#prepared.find((each) => each.version.version === version && !each.expired && !each.scope.ended);
  }

  #answering(prepared: Prepared, round: PreparedRound): Answering<Lookup> {
    const [{ threads }, { layout, halves }] = [this.#scanner, round];
    return {
      subject: round,
      requestBytes: layout.requestBytes,
      answerBytes: layout.bodyBytes,
      room: lookupsPerPass(layout, threads.threads),
      lookup: (request, answer) => ({ request, answer }),
      pass: (lookups) => {
        prepared.passes++;
        return answerLookups(threads, halves, lookups).finally(() => {
          prepared.passes--;
          this.#dropOld();
        });
      },
    };
  }

  #follow = async (): Promise<void> => {
    this.#dropOld();
    if (this.#following) return;
    this.#following = true;
    // Listeners that are added just after the constructor still hear of the first version.
    await undefined;
    while (!this.#scope.ended && this.#versions.newest && this.#versions.newest.version !== this.#lastTried) {
      await this.#prepare(this.#versions.newest).catch(this.#refuse);
    }
    this.#following = false;
  };

  #refuse = (cause: Error): void => {
    if (this.#scope.ended) return;
    const message = `a version could not be prepared for one server: ${cause.message}`;
    this.#refusals.tell(cause instanceof OtError ? cause : new OtError('LIMIT', message, undefined, { cause }));
  };

  /** Prepares a version and switches to it. If there is no room, it waits until there may be, and leaves it untried. */
  async #prepare(version: Version): Promise<void> {
    const [{ threads }, before] = [this.#scanner.threads, this.#prepared.at(-1)];
    this.#lastTried = version.version;
    const { snapshot } = version;
    checkFits(snapshot.shape, threads);
    const plans = (snapshot.shelf ? [snapshot, snapshot.shelf] : [snapshot]).map((each, round) => {
      const layout = rowLayoutOf(each.shape);
      return { layout, ...planFor(each, layout, before?.rounds[round]?.halves) };
    });
    const leftOver = plans.reduce((sum, { layout, bytes }) => sum + spareBytesOf(layout) - bytes, 0);
    if (before) this.#makeRoom(bytesOf([before]) + LINGERING_BYTES);
    if (before && !this.#makeRoom(bytesOf([before]) + leftOver)) {
      this.#lastTried = undefined;
      const wait = new Scope(this.#scope);
      wait.defer(this.#releases.add(wait.end));
      return new Promise((resolve) => wait.defer(() => resolve()));
    }

    const rounds: PreparedRound[] = [];
    for (const plan of plans) {
      // An update leaves half of the threads to the lookups.
      const halves = await this.#preparer.prepare(plan, before ? Math.ceil(threads / 2) : threads, this.#scope);
      rounds.push({ layout: plan.layout, halves, masks: masksOf(halves) });
    }
    this.#scope.check();
    const scope = new Scope(this.#scope);
    this.#prepared.push({ version, rounds, scope, holds: 0, passes: 0, expired: false });
    if (before) {
      const timer = setTimeout(() => this.#expire(before), LINGER_MS).unref();
      before.scope.defer(() => clearTimeout(timer));
    }
    this.#changes.tell();
  }

  /** Gives up on older versions, oldest first, until the memory is within a bound. Those that are held stay for now. */
  #makeRoom(bound: number): boolean {
    for (const older of this.#prepared.slice(0, -1)) if (this.bytes > bound) this.#expire(older);
    return this.bytes <= bound;
  }

  #expire(prepared: Prepared): void {
    prepared.expired = true;
    this.#dropOld();
  }

  #dropOld(): void {
    for (const { version, scope, holds, expired } of this.#prepared.slice(0, -1)) {
      const { differenceBytes, shape } = version.snapshot;
      if ((expired && holds === 0) || differenceBytes > mostDifferenceBytes(shape)) {
        scope.end(new OtError('BUSY', 'the table has changed too much since this call began'));
      }
    }
    const kept = this.#prepared.filter(({ scope, passes }) => !scope.ended || passes > 0);
    if (kept.length === this.#prepared.length) return;
    const [all, used] = [arraysOf(this.#prepared), arraysOf(kept)];
    for (const array of all) if (!used.has(array)) this.#preparer.recycle(array);
    this.#prepared = kept;
    this.#releases.tell();
  }
}
