// A lookup in a replica, from keys to records.
//
//     1 agree      which version of the table
//     2 access     receiver -> sender    the keys, blinded; the sender charges, and each key gives a tag and two positions
//     3 retrieve   receiver -> servers   the positions, hidden; the buckets come back with their Merkle paths
//       and again, if the table has long records: each lookup fetches a run of the shelf, whether it needs one or not
//       check      every bucket is hashed up to the version
//       open       each tag is found in its buckets, and its record is decrypted
//
// A table of ranges takes steps 2 and 3 twice: first for the pages that give each point's key, as ranges.ts says.
import type { Answer, Connection } from '../../lookup/method.js';
import { wipe } from '../../util/bytes.js';
import { Deadline } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import { Scope } from '../../util/scope.js';
import { inflate, openEntry } from '../format/entries.js';
import { isLostLink } from './calls.js';
import type { RangeSearch } from './ranges.js';
import { openRun, shelfRound } from './shelf.js';
import {
  type Checked,
  type Grant,
  type Lookup,
  NotYet,
  type Retrieval,
  type Steps,
  type Table,
  VersionGone,
} from './steps.js';

/** A pass pays for three attempts at each fetch. */
const MAX_RESTARTS = 2;
const FIRST_WAIT_MS = 20;
const LONGEST_WAIT_MS = 1000;

/**
 * Fetches a call's records from one version. Nothing sent here depends on what the buckets hold.
 * @param checkTable Throws if the call cannot be made on that version.
 */
export async function lookUp(
  { kernels, settings }: Connection,
  { agreement, access, retrieval }: Steps,
  lookup: Lookup,
  checkTable: (table: Table) => void,
): Promise<Answer> {
  const { scope, options } = lookup;
  let kept: Grant | undefined;
  let search: RangeSearch | undefined;

  async function fetchKeys(attempt: Scope, wanted: Lookup, table: Table) {
    const grant = kept ?? (await access(attempt, wanted, table));
    kept = grant.admission.call ? undefined : grant;
    return { grant, check: await retrieve(retrieval, attempt, wanted, grant) };
  }

  async function fetchRanges(attempt: Scope, table: Table) {
    search ??= new (await attempt.race(import('./ranges.js'))).RangeSearch(kernels, lookup, table);
    if (!search.records) {
      const { grant, check } = await fetchKeys(attempt, search.pages, table);
      await search.read(grant, await attempt.race(check()));
      kept = undefined;
    }
    return fetchKeys(attempt, search.records as Lookup, table);
  }

  const { grant, check } = await retrying(scope, settings.timeoutMs, async (attempt) => {
    const table = kept?.table ?? search?.table ?? (await agreement.agree(attempt, options));
    checkTable(table);
    try {
      return await (table.manifest.ranges ? fetchRanges(attempt, table) : fetchKeys(attempt, lookup, table));
    } catch (error) {
      if (error instanceof VersionGone) {
        agreement.forget(table.info.version);
        kept = search = undefined;
      }
      throw error;
    }
  });

  lookup.checked = true;
  const rounds = await scope.race(check());
  if (rounds.every(({ valid }) => valid) && (search?.valid ?? true)) return opening(kernels, lookup, grant, rounds);
  for (const { pairs } of rounds) for (const pair of pairs) wipe(pair);
  throw settings.oneServer
    ? new OtError('INTEGRITY', "the sender's answer does not match the table's version", 'sender')
    : new OtError('INTEGRITY', "the servers' answers do not match the table's version");
}

/** Does all the traffic of step 3. A false answer in the first round changes nothing of the second, and is told after it. */
async function retrieve(
  retrieval: Retrieval,
  attempt: Scope,
  lookup: Lookup,
  grant: Grant,
): Promise<() => Promise<Checked[]>> {
  const [{ query, options }, { manifest }] = [lookup, grant.table];
  const report = (done: number): void => options.onProgress?.({ phase: 'fetch', done, total: query.padded });
  const checkBuckets = await retrieval.fetch(attempt, grant, { halves: manifest, positions: grant.positions, report });
  if (!manifest.shelf) return async () => [await checkBuckets()];

  const buckets = await attempt.race(checkBuckets());
  const round = await shelfRound(lookup, manifest.shelf, grant.secrets, buckets.pairs);
  const checkShelf = await retrieval.fetch(attempt, grant, round);
  return async () => [buckets, await checkShelf()];
}

/** The only retry loop. It starts again after a lost link or version, and waits for up to `timeoutMs` after `NotYet`. */
export async function retrying<T>(scope: Scope, timeoutMs: number, work: (attempt: Scope) => Promise<T>): Promise<T> {
  let restarts = 0;
  let waitingSince: number | undefined;
  for (;;) {
    const attempt = new Scope(scope);
    try {
      return await work(attempt).finally(attempt.end);
    } catch (error) {
      scope.check();
      if (error instanceof NotYet) {
        if (waitingSince === undefined || error.advanced) waitingSince = performance.now();
        const waitedMs = performance.now() - waitingSince;
        if (waitedMs >= timeoutMs) throw error;
        await sleep(scope, Math.min(FIRST_WAIT_MS + waitedMs / 2, LONGEST_WAIT_MS, timeoutMs - waitedMs));
      } else if (!(error instanceof VersionGone || isLostLink(error)) || restarts++ === MAX_RESTARTS) {
        throw error;
      }
    }
  }
}

const sleep = (scope: Scope, ms: number): Promise<void> =>
  scope.race(new Promise<void>((resume) => scope.defer(new Deadline(ms, resume).cancel)));

/** Opens the checked buckets as the caller reads. It sends nothing, and no server can fail or restart it. */
function opening(
  kernels: Connection['kernels'],
  { scope, query }: Lookup,
  { table: { manifest }, secrets }: Grant,
  [buckets, pages]: Checked[],
): Answer {
  const records: (Uint8Array | undefined)[] = [];
  const pause = pacer();
  let nextFiller = query.count;
  async function open(rank: number): Promise<Uint8Array | undefined> {
    const [secret, pair] = [secrets[rank], buckets.pairs[rank]];
    const long = manifest.shelf && (await openRun(kernels, scope, manifest.shelf, secret, pair, pages.pairs, rank));
    return long ?? openEntry(kernels, secret, pair);
  }
  return {
    async arrival(wanted) {
      while (records.length < Math.min(wanted, query.count)) {
        await pause();
        scope.check();
        const record = await open(records.length);
        if (!record && manifest.kind === 'indexed') {
          throw new OtError('BAD_TABLE', 'the table has no record at an index', 'sender');
        }
        records.push(record && manifest.compressed ? await inflate(record) : record);
      }
      // Fillers' runs take as long as any, or the wait until the next call would show how many there are.
      while (manifest.shelf && records.length === query.count && nextFiller < query.padded) await open(nextFiller++);
      return records.length;
    },
    record(rank) {
      scope.check();
      return records[rank];
    },
    close(closed) {
      scope.end();
      closed?.();
    },
  };
}
