// What the sender and the helper log and count about their replicas.
import type { ServiceContext } from '../../server/service.js';
import { OtError } from '../../util/errors.js';
import type { Versions } from './versions.js';

/** Runs one request's work, and logs and counts how it ended. */
export type Recorded = <T>(table: string, lookups: number, work: () => Promise<T>) => Promise<T>;

/** The words for each kind of request in logs and metrics. */
const REQUESTS = {
  unlock: {
    success: 'unlocked',
    size: 'rows',
    requests: ['unlocks_total', 'Unlocks requested, by outcome.'],
    lookups: ['unlocked_keys_total', 'Keys in the unlocks that were answered.'],
    seconds: ['unlock_seconds', 'Time from an unlock to its answer.'],
  },
  fetch: {
    success: 'answered',
    size: 'lookups',
    requests: ['fetches_total', 'Fetches from replicas, by outcome.'],
    lookups: ['fetched_lookups_total', 'Lookups that were answered.'],
    seconds: ['fetch_seconds', 'Time from a fetch to its answer.'],
  },
} as const;

export function recorderOf({ metrics, logger }: ServiceContext, kind: keyof typeof REQUESTS): Recorded {
  const words = REQUESTS[kind];
  const requests = metrics.counter(words.requests[0], words.requests[1], 'table', 'outcome');
  const answered = metrics.counter(words.lookups[0], words.lookups[1], 'table');
  const times = metrics.seconds(words.seconds[0], words.seconds[1], 'table');
  return async (table, lookups, work) => {
    const start = performance.now();
    function record(outcome: string, reason?: string): number {
      const seconds = (performance.now() - start) / 1000;
      requests.inc({ table, outcome });
      logger.info({ table, [words.size]: lookups, outcome, reason, seconds }, kind);
      return seconds;
    }
    const result = await work().catch((error) => {
      if (error instanceof OtError) record(error.code, error.message);
      throw error;
    });
    answered.inc({ table }, lookups);
    times.observe({ table }, record(words.success));
    return result;
  };
}

/**
 * Adds the gauges of the replicas that are served, and gives the function that hears of a poll that left one as it was.
 * @param tables Gives the replicas that are served now.
 */
export function monitorVersions(
  { metrics, logger }: ServiceContext,
  tables: () => Iterable<Versions>,
): (table: string, refusal: OtError) => void {
  const gauge = (name: string, help: string, read: (versions: Versions) => number | undefined): void =>
    metrics.gaugeByTable(name, help, () => Array.from(tables(), (versions) => [versions.name, read(versions)]));
  gauge('replica_bytes', 'Memory of a replica, with its older versions.', ({ bytes }) => bytes);
  gauge('replica_age_seconds', 'Time since the newest version was made.', ({ ageSeconds }) => ageSeconds);
  gauge('replica_sequence', 'Sequence of the newest version.', ({ newest }) => newest?.manifest.sequence);
  const refusals = metrics.counter(
    'refused_updates_total',
    'Polls and reloads that gave no version, by cause.',
    'table',
    'code',
  );
  return (table, { code, message }) => {
    refusals.inc({ table, code });
    logger.warn({ table, code, reason: message }, 'kept the last good version');
  };
}
