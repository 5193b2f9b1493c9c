import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { unescape as decodePath } from 'node:querystring';
import { moveToHugePages } from '../kernels/background.js';
import { loadDealerKernels } from '../kernels/generated/dealer.js';
import { Table } from '../lookup/deck/table/table.js';
import { admissionOf } from '../rpc/admission.js';
import type { Authorize, Settle } from '../rpc/authorize.js';
import { SENDER_LIMITS } from '../server/defaults.js';
import { helperUrlOf } from '../server/helper-address.js';
import { limitsOf, type Server, type ServerOptions, settingsOf } from '../server/options.js';
import { settleOf } from '../server/policy/policy.js';
import { serve } from '../server/serve.js';
import { deckSender, type FindTable } from './deck/sender.js';

export interface SenderOptions extends ServerOptions {
  /** By name. A receiver names one in the path of its URL, or gets the first. */
  tables: Record<string, Table>;
  helper: string | URL;
  /** A PEM file of the certificates to trust for the helper, in place of Node's bundled authorities. */
  helperCaFile?: string;
  /** Allows a helper off loopback without TLS. Whoever reads that link, and can enrol as a receiver, has the table. */
  insecureHelper?: boolean;
  /** The most rows from one deck. 300 by default. */
  allowance?: number;
  /** Called before each deck is dealt. Without it, anyone may have decks, and an identity is an address. */
  authorize?: Authorize;
  /**
   * Called once for each request that `authorize` admitted. `delivered: false` means that the receiver can have got
   * nothing. If `authorize` is a policy's own, that policy's `settle` is the default.
   */
  settle?: Settle;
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

/** Starts a sender, which holds the tables. The helper need not be running yet. */
export async function startSender(given: SenderOptions): Promise<SenderServer> {
  // The settings last as long as the server, and must not keep a table that has been replaced.
  const { tables: firstTables, ...options } = given;
  const settings = settingsOf('sender', options);
  const { helperCaFile, authorize, settle = authorize && settleOf(authorize) } = options;
  const admit = admissionOf(authorize, settle, (fields, message) => settings.logger.warn(fields, message));
  const limits = limitsOf(options, { ...SENDER_LIMITS, threads: Math.max(1, availableParallelism() - 1) });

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
  const find: FindTable = ({ pathname }) => {
    const name = decodePath(pathname.replace(/^\/|\/$/g, '')) || (tables.keys().next().value ?? '');
    return { name, table: tables.get(name) };
  };
  const server = await serve(settings, kernels, { role: 'sender', helper, admit }, [deckSender(kernels, find, limits)]);
  return Object.assign(server, { replace });
}
