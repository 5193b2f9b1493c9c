import { Table } from '../deck/build/table.js';
import { deckSender } from '../deck/serve/sender-service.js';
import { loadDealerKernels } from '../kernels/generated/dealer.js';
import { moveToHugePages } from '../kernels/node/background.js';
import { defaultThreads } from '../kernels/node/threads.js';
import { Replica } from '../replica/serve/replica.js';
import { replicaSender } from '../replica/serve/sender.js';
import { admissionOf } from '../rpc/admission.js';
import type { Authorize, Settle } from '../rpc/authorize.js';
import { COPY_LIMITS, SENDER_LIMITS } from '../server/defaults.js';
import {
  checkKinds,
  limitsOf,
  SERVER_OPTIONS,
  type Server,
  type ServerOptions,
  type ServerSettings,
  settingsOf,
} from '../server/options.js';
import { settleOf } from '../server/policy/policy.js';
import { serve } from '../server/serve.js';
import { addressOf, type ServerAddress } from '../server/server-address.js';
import type { OtError } from '../util/errors.js';
import { checkNeeds, checkOptions } from '../util/options.js';
import { Exposure } from './exposure.js';
import { ServedTables } from './tables.js';

const SENDER_OPTIONS = `tables helper oneServer copies copiesPerHour helperCaFile insecureHelper authorize settle open threads ${Object.keys(SENDER_LIMITS).join(' ')}`;

export interface SenderOptions extends ServerOptions {
  /** By name. A receiver names one in the path of its URL, or gets the first. */
  tables: Record<string, Table | Replica> | Map<string, Table | Replica>;
  /** Needed only for decks. */
  helper?: string | URL;
  /** The replicas that are also answered with no helper. The sender starts once it has prepared them. */
  oneServer?: readonly string[];
  /** The replicas that a receiver may download whole. */
  copies?: readonly string[];
  /** How many copies' worth one identity may download in an hour. 60 by default. */
  copiesPerHour?: number;
  /** A PEM file of the certificates to trust for the helper, in place of Node's bundled authorities. */
  helperCaFile?: string;
  /** Allows a helper off loopback without TLS. Whoever reads that link, and can enrol as a receiver, has the table. */
  insecureHelper?: boolean;
  /** The most rows from one deck, and the most lookups in one call to a replica. 300 by default. */
  allowance?: number;
  /** Called before each deck, unlock or copy. Without it or `open`, the sender serves secret tables only to its own machine. */
  authorize?: Authorize;
  /**
   * Called once for each request that `authorize` admitted. `delivered: false` means that the receiver can have got
   * nothing. If `authorize` is a policy's own, that policy's `settle` is the default.
   */
  settle?: Settle;
  /** Serves a secret table off loopback to anyone, with no token and no quota. An identity is then an address. */
  open?: boolean;
  /** Decks dealt at once; more wait their turn for a few seconds. 64 by default. */
  maxDecks?: number;
  /** 16 by default. */
  maxDecksPerIdentity?: number;
  /** The time allowed for an upload in unconditional mode. Ten minutes by default. */
  uploadMs?: number;
  /** How long the helper may keep a deck, and so a session. An hour by default. */
  lifetimeMs?: number;
  /**
   * Threads that deal or scan, all on the one copy of the table. With 1, the main thread deals. By default, the cores besides
   * the main thread's. They come from libuv's pool, so set UV_THREADPOOL_SIZE to use more than four.
   */
  threads?: number;
}

export interface SenderServer extends Server {
  /** Swaps a table, or adds one. Calls under way finish on the old version; later requests get the new one. */
  replace(name: string, table: Table | Replica): void;
  /**
   * Logs and counts a reload that left a table as it was.
   * @internal
   */
  refuse(name: string, error: OtError): void;
}

/** Checks all but the tables, which can take minutes to build, and reads the files that the options name. */
export async function senderSettingsOf(
  options: Omit<SenderOptions, 'tables'>,
): Promise<{ settings: ServerSettings; helper: ServerAddress | undefined }> {
  const { insecureHelper, helperCaFile } = options;
  checkKinds(options, { booleans: 'open insecureHelper', arrays: 'oneServer copies' });
  checkNeeds(options, {
    helper: 'helperCaFile insecureHelper maxDecks maxDecksPerIdentity uploadMs lifetimeMs',
    secret: 'helper',
    copies: 'copiesPerHour',
  });
  if (options.open && options.authorize) throw new TypeError('an open sender has no policy: give one or the other');
  const helper =
    options.helper === undefined ? undefined : addressOf('helper', options.helper, insecureHelper, helperCaFile);
  if (helperCaFile !== undefined && helper?.url.protocol !== 'wss:') {
    throw new TypeError("helperCaFile needs a helper's wss: URL");
  }
  return { settings: await settingsOf('sender', options, helper ? [helper] : []), helper };
}

/** Refuses the ways of serving that a sender with no buckets of its own cannot offer. */
export function checkWithNats({ oneServer, copies }: { oneServer?: boolean; copies?: boolean }): void {
  if (oneServer) {
    throw new TypeError(
      'one-server retrieval cannot use NATS: workers answer only the shares of two servers, and one server must prepare and hold the whole table',
    );
  }
  if (copies) throw new TypeError('a sender that uses NATS holds no buckets, so it has no copies to offer');
}

/** Starts a sender, which holds the tables. The helper need not be running yet. */
export async function startSender(given: SenderOptions): Promise<SenderServer> {
  checkOptions('startSender', given, `${SERVER_OPTIONS} ${SENDER_OPTIONS}`);
  // The settings last as long as the server, and must not keep a table that has been replaced.
  const { tables: firstTables, ...options } = given;
  const { settings, helper } = await senderSettingsOf(options);
  const { oneServer = [], copies = [], open, authorize, settle = authorize && settleOf(authorize) } = options;
  const admit = admissionOf(authorize, settle, settings.timeoutMs, (fields, message) =>
    settings.logger.warn(fields, message),
  );
  const limits = limitsOf(options, { ...SENDER_LIMITS, threads: defaultThreads('serve') });
  const kernels = await loadDealerKernels(options.backend);

  const tables = new ServedTables();
  const hasServices = Boolean(options.services?.length);
  const exposure = authorize || open ? undefined : new Exposure(options);
  function replace(name: string, table: Table | Replica): void {
    if (table instanceof Table && !helper) {
      throw new TypeError(`helper must be a ws: or wss: URL, since "${name}" is served by decks`);
    }
    if (table instanceof Replica && table.follower?.newest?.workers) {
      checkWithNats({ oneServer: oneServer.includes(name), copies: copies.includes(name) });
    }
    if (!(table instanceof Replica && table.staysPublic)) exposure?.allowSecret();
    tables.set(name, table);
    if (table instanceof Table) moveToHugePages(kernels, table.bytes);
  }
  try {
    for (const [name, table] of firstTables instanceof Map ? firstTables : Object.entries(firstTables ?? {}))
      replace(name, table);
    if (tables.size === 0 && !hasServices) throw new RangeError('tables must hold at least one table');
    const deck = copies.find((name) => tables.table(name));
    if (deck) throw new TypeError(`copies names "${deck}", but only a replica can be copied`);
    const other = oneServer.find((name) => !tables.replica(name));
    if (other !== undefined) throw new TypeError(`oneServer names "${other}", but tables has no replica of that name`);
    if (hasServices) exposure?.allowSecret();
    const services = [
      ...(helper ? [deckSender(kernels, tables, limits)] : []),
      replicaSender(tables, { ...limits, ...limitsOf(options, COPY_LIMITS), oneServer, copies }),
      { name: 'tables', start: async () => tables },
    ];
    const server = await serve(settings, kernels, { role: 'sender', helper, admit }, services, exposure?.checkClient);
    return Object.assign(server, { replace, refuse: tables.refuse });
  } catch (error) {
    tables.close();
    throw error;
  }
}
