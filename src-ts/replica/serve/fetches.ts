// What the sender and the helper do alike with replicas: they answer fetches, and keep watch over their versions.

import type { LookupCall, Message } from '../../lookup/wire.js';
import type { ServiceContext } from '../../server/service.js';
import type { Budget } from '../../util/budget.js';
import { toHex, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { expectRequest, lookupBytes, lookupsPerFetch, requestBytes } from '../format/calls.js';
import { shareBytes } from '../format/shape.js';
import { Passes } from './pass.js';
import { Scanner } from './scanner.js';
import type { Version, Versions } from './versions.js';

/** Far more than a receiver keeps open, since calls that it has aborted may still be counted. */
export const CALLS_PER_LINK = 128;

export const versionGone = (): OtError => new OtError('NOT_FOUND', 'that version of the table is not served');

export class FetchServer {
  readonly passes: Passes;
  readonly #context: ServiceContext;
  readonly #memory: Budget;
  readonly #startScanner: () => Promise<Scanner>;
  readonly #record: (table: string, outcome: string, lookups: number, seconds: number, reason?: string) => void;
  readonly #countRefusal: (table: string, code: string) => void;
  #scanner: Promise<Scanner> | undefined;
  #waiting = (): number => 0;

  /** @param tables Gives the replicas that are served now. */
  constructor(context: ServiceContext, memory: Budget, threads: number, tables: () => Iterable<Versions>) {
    const { secret, backend, metrics, logger } = context;
    this.passes = new Passes(secret);
    this.#context = context;
    this.#memory = memory.part(memory.limit, 'answers', memory.limit / 2);

    const each = (read: (versions: Versions) => number | undefined) => () =>
      Array.from(tables(), (versions): [string, number | undefined] => [versions.name, read(versions)]);
    metrics.gaugeByTable(
      'replica_bytes',
      'Memory of a replica, with its older versions.',
      each(({ bytes }) => bytes),
    );
    metrics.gaugeByTable(
      'replica_age_seconds',
      'Time since the newest version was made.',
      each(({ ageSeconds }) => ageSeconds),
    );
    metrics.gaugeByTable(
      'replica_sequence',
      'Sequence of the newest version.',
      each(({ newest }) => newest?.manifest.sequence),
    );
    metrics.gauge('waiting_lookups', 'Lookups that wait for a scan.', () => this.#waiting());
    const refusals = metrics.counter('refused_updates_total', 'Polls that gave no version, by cause.', 'table', 'code');
    const fetches = metrics.counter('fetches_total', 'Fetches from replicas, by outcome.', 'table', 'outcome');
    const fetched = metrics.counter('fetched_lookups_total', 'Lookups that were answered.', 'table');
    const fetchSeconds = metrics.seconds('fetch_seconds', 'Time from a fetch to its answer.', 'table');
    const scanSeconds = metrics.seconds('scan_seconds', 'Time of one pass over a replica.');

    this.#countRefusal = (table, code) => refusals.inc({ table, code });
    this.#record = (table, outcome, lookups, seconds, reason) => {
      fetches.inc({ table, outcome });
      if (outcome === 'answered') {
        fetched.inc({ table }, lookups);
        fetchSeconds.observe({ table }, seconds);
      }
      logger.info({ table, lookups, outcome, reason, seconds }, 'fetch');
    };
    this.#startScanner = async () => {
      const scanner = await Scanner.start({ backend, threads, onPass: (_, ms) => scanSeconds.observe(ms / 1000) });
      this.#waiting = () => scanner.waiting;
      return scanner;
    };
  }

  /** It starts on first use, so that a server of decks alone has no threads for it. */
  scanner(): Promise<Scanner> {
    this.#scanner ??= this.#startScanner();
    return this.#scanner;
  }

  /** Logs and counts a poll that left the table as it was. */
  reportRefusal(table: string, { code, message }: OtError): void {
    this.#countRefusal(table, code);
    this.#context.logger.warn({ table, code, reason: message }, 'kept the last good version');
  }

  /**
   * Scans a version for a receiver's shares, if its pass allows that.
   * @param identity Whose turn this is in the queue.
   */
  async serveFetch(
    call: LookupCall,
    request: Message<'fetch'>,
    find: (version: string) => Version | undefined,
    { identity, route }: { identity: string; route?: string },
  ): Promise<undefined> {
    expectRequest(call);
    const { count, pass } = request;
    const [version, start] = [find(toHex(request.version)), performance.now()];
    const table = version?.manifest.name ?? '';
    const record = (outcome: string, reason?: string): void =>
      this.#record(table, outcome, count, (performance.now() - start) / 1000, reason);
    let refund: (() => void) | undefined;
    try {
      if (!version) throw versionGone();
      const { manifest, snapshot } = version;
      const mode = request.unconditional ? 'unconditional' : 'computational';
      const most = lookupsPerFetch(manifest, mode);
      if (count < 1 || count > most) throw new OtError('LIMIT', `a fetch takes from 1 to ${most} lookups`);
      refund = this.passes.spend(table, pass, count, route);
      this.#memory.reserve(call.scope, count * lookupBytes(manifest, mode), identity);

      const shares = await requestBytes(call, request.bytes, count * shareBytes(manifest, mode));
      const answers = await (await this.scanner()).answer(snapshot, mode, shares, identity, call.scope);
      wipe(shares);
      await call.write(answers);
      record('answered');
    } catch (error) {
      // An overloaded server has scanned nothing, so the receiver may try again on the same pass.
      if (error instanceof OtError && error.code === 'BUSY') refund?.();
      if (error instanceof OtError) record(error.code, error.message);
      throw error;
    }
  }

  async close(): Promise<void> {
    (await this.#scanner?.catch(() => undefined))?.close();
  }
}
