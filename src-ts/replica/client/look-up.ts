// A lookup in a replica, from keys to records.
//
//     1 agree      which version of the table
//     2 access     receiver -> sender    the keys, blinded; the sender charges, and each key gives a tag and two positions
//     3 retrieve   receiver -> servers   the positions, hidden; the buckets come back with their Merkle paths
//       check      every bucket is hashed up to the version
//       open       each tag is found in its buckets, and its record is decrypted
import type { Answer, Connection } from '../../lookup/method.js';
import { Deadline } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import { Scope } from '../../util/scope.js';
import { inflate, openEntry } from '../format/entries.js';
import { isLostLink } from './calls.js';
import { type Grant, type Lookup, NotYet, type Steps, type Table, VersionGone } from './steps.js';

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
  const { scope, query, options } = lookup;
  const report = (done: number): void => options.onProgress?.({ phase: 'fetch', done, total: query.padded });
  let kept: Grant | undefined;

  const { grant, check } = await retrying(scope, settings.timeoutMs, async (attempt) => {
    const table = kept?.table ?? (await agreement.agree(attempt, options));
    checkTable(table);
    try {
      const grant = kept ?? (await access(attempt, lookup, table));
      kept = grant.admission.call ? undefined : grant;
      return { grant, check: await retrieval.fetch(attempt, grant, report) };
    } catch (error) {
      if (error instanceof VersionGone) {
        agreement.forget(table.info.version);
        kept = undefined;
      }
      throw error;
    }
  });

  lookup.checked = true;
  return opening(kernels, lookup, grant, await scope.race(check()));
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
  bucketPairs: Uint8Array[],
): Answer {
  const records: (Uint8Array | undefined)[] = [];
  const pause = pacer();
  return {
    async arrival(wanted) {
      while (records.length < Math.min(wanted, query.count)) {
        await pause();
        scope.check();
        const record = openEntry(kernels, secrets[records.length], bucketPairs[records.length]);
        if (!record && manifest.kind === 'indexed') {
          throw new OtError('BAD_TABLE', 'the table has no record at an index', 'sender');
        }
        records.push(record && manifest.compressed ? await inflate(record) : record);
      }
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
