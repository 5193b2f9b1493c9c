import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { unescape as decodePath } from 'node:querystring';
import { inBackground, moveToHugePages } from '../kernels/background.js';
import { loadDealerKernels } from '../kernels/generated/dealer.js';
import { type Authorize, type DeckRecord, Sender, type SenderSettings } from '../lookup/deck/sender.js';
import { Table } from '../lookup/deck/table/table.js';
import { Seats } from '../lookup/sender/seats.js';
import { DeckClient } from '../server/deck-client.js';
import { SENDER_LIMITS } from '../server/defaults.js';
import { helperUrlOf } from '../server/helper-address.js';
import { Metrics } from '../server/metrics.js';
import { limitsOf, type Server, type ServerOptions, type ServerSettings, settingsOf } from '../server/options.js';
import { contextOf, serve } from '../server/serve.js';
import { OtError } from '../util/errors.js';

/** Short enough that the receiver's ticket is still waiting at the helper. */
const ADMISSION_MS = 15_000;

export interface SenderOptions extends ServerOptions {
  /** By name. A receiver names one in the path of its URL, or gets the first. */
  tables: Record<string, Table>;
  helper: string | URL;
  /** A PEM file of the certificates to trust for the helper, in place of the system's. */
  helperCaFile?: string;
  /** Allows a helper off loopback without TLS. Whoever reads that link, and can enrol as a receiver, has the table. */
  insecureHelper?: boolean;
  /** The most rows from one deck. 300 by default. */
  allowance?: number;
  /** Called before each deck is dealt. Without it, anyone may have decks, and an identity is an address. */
  authorize?: Authorize;
  /** Decks dealt at once; more wait their turn for a few seconds. 64 by default. */
  maxDecks?: number;
  /** 16 by default. */
  maxDecksPerIdentity?: number;
  /** The time allowed for an upload in unconditional mode. Ten minutes by default. */
  uploadMs?: number;
  /** How long the helper may keep a deck, and so a session. An hour by default. */
  lifetimeMs?: number;
  /**
   * Threads that deal, all from the one copy of the table. With 1, the main thread does. By default, the cores besides
   * the main thread's. They come from libuv's pool, so set UV_THREADPOOL_SIZE to use more than four.
   */
  threads?: number;
}

export interface SenderServer extends Server {
  /** Swaps a table, or adds one. Decks under way finish on the old version; later requests get the new one. */
  replace(name: string, table: Table): void;
}

function checkTable(name: string, table: Table): void {
  if (!/^(?!\.\.?$)[^/\p{Cc}]{1,200}$/u.test(name)) {
    throw new RangeError("a table's name must have 1 to 200 characters, and no slash or control character");
  }
  if (!(table instanceof Table)) throw new TypeError(`the table "${name}" must be a Table; was it awaited?`);
}

/** What the operator's function throws may quote a token, so only its name is logged. */
function failingClosed(authorize: Authorize, { logger }: ServerSettings): Authorize {
  if (typeof authorize !== 'function') throw new TypeError('authorize must be a function');
  return async (...request) => {
    try {
      return await authorize(...request);
    } catch (error) {
      if (error instanceof OtError) throw error;
      logger.warn({ thrown: (error as Error | undefined)?.name }, 'authorize threw, so the request was refused');
      return undefined;
    }
  };
}

function deckRecorder({ logger }: ServerSettings, metrics: Metrics): (record: DeckRecord) => void {
  const decks = metrics.counter('decks_total', 'Decks requested, by outcome.', 'table', 'kind', 'outcome');
  const deckBytes = metrics.counter('deck_bytes_total', 'Bytes of whole decks.', 'table');
  const deckSeconds = metrics.seconds('deck_seconds', 'Time from a request to its whole deck.', 'table');
  return (record) => {
    const { table, kind, outcome, bytes, seconds } = record;
    decks.inc({ table, kind, outcome });
    deckBytes.inc({ table }, bytes);
    if (outcome === 'dealt') deckSeconds.observe({ table }, seconds);
    logger.info(record, 'deck');
  };
}

/** Starts a sender, which holds the tables. The helper need not be running yet. */
export async function startSender(given: SenderOptions): Promise<SenderServer> {
  // The settings last as long as the server, and must not keep a table that has been replaced.
  const { tables: firstTables, ...options } = given;
  const settings = settingsOf('sender', options);
  const { helperCaFile } = options;
  const authorize = options.authorize === undefined ? undefined : failingClosed(options.authorize, settings);
  const { maxDecks, maxDecksPerIdentity, threads, ...limits } = limitsOf(options, {
    ...SENDER_LIMITS,
    threads: Math.max(1, availableParallelism() - 1),
  });

  const kernels = await loadDealerKernels(options.backend);
  const tables = new Map<string, Table>();
  function replace(name: string, table: Table): void {
    checkTable(name, table);
    tables.set(name, table);
    moveToHugePages(kernels, table.bytes);
  }
  for (const [name, table] of Object.entries(firstTables ?? {})) replace(name, table);
  if (tables.size === 0 && !options.services?.length) throw new RangeError('tables must hold at least one table');

  const url = helperUrlOf(options.helper, options.insecureHelper === true);
  const helper = { url, ca: helperCaFile === undefined ? undefined : await readFile(helperCaFile) };
  const background = threads > 1 ? inBackground(kernels) : undefined;
  const client = new DeckClient(helper, settings.secret, settings.timeoutMs);
  const seats = new Seats(maxDecks, maxDecksPerIdentity);
  const metrics = new Metrics('sender');
  metrics.gauge('live_decks', 'Decks being dealt.', () => seats.seated);
  const shared: SenderSettings = {
    ...limits,
    kernels,
    pool: background && { kernels: background, threads },
    tables,
    authorize,
    offerDeck: client.offer,
    seats,
    admissionMs: ADMISSION_MS,
    onDeck: deckRecorder(settings, metrics),
  };

  const server = await serve(settings, {
    name: 'sender',
    kernels,
    metrics,
    context: { ...contextOf(settings, kernels), role: 'sender', helper, authorize },
    roleAt(pathname) {
      const [first] = tables.keys();
      const name = decodePath(pathname.replace(/^\/|\/$/g, '')) || first;
      if (!tables.has(name)) throw new OtError('NOT_FOUND', 'there is no table or service of that name');
      return new Sender(shared, name);
    },
    close: () => client.close(),
  });
  return Object.assign(server, { replace });
}
