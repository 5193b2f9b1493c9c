import { parse } from 'node:path';
import type { Command } from 'commander';
import type { Logger } from 'pino';
import type { Table } from '../lookup/deck/table/table.js';
import { RELOAD_SETTLE_MS } from '../records/disk.js';
import { figure } from '../records/limits.js';
import { SENDER_LIMITS } from '../server/defaults.js';
import { helperUrlOf } from '../server/helper-address.js';
import type { SenderServer } from '../services/sender.js';
import { runServer } from './daemon.js';
import { UsageError } from './failure.js';
import { addOprfOptions, type OprfFlags, oprfOf } from './oprf.js';
import { addPolicyOptions, type PolicyFlags, policyOf } from './policy-options.js';
import { withProgress } from './progress.js';
import { readText } from './secrets.js';
import { addServerOptions, type ServerFlags } from './server-options.js';
import { addTableOptions, describeTable, loadTable, type TableFlags } from './table-options.js';
import { examples } from './terminal.js';
import { COUNT, DURATION, measured, wholeNumber } from './units.js';

/** The most that libuv will start. */
const MAX_THREADS = 1024;

interface SenderFlags extends ServerFlags, TableFlags, PolicyFlags, OprfFlags {
  helper: string;
  helperCa?: string;
  insecureHelper?: boolean;
  allowance: number;
  maxDecks: number;
  maxDecksPerIdentity: number;
  uploadTime: number;
  lifetime: number;
  threads?: number;
}

/** Each table's file, by the table's name. Without "name=", that is the file's name less its extension. */
function filesOf(args: string[]): Map<string, string> {
  const files = new Map<string, string>();
  for (const arg of args) {
    const [, name = parse(arg.replace(/\.gz$/i, '')).name, file = arg] = /^([^=/\\]*)=(.*)$/s.exec(arg) ?? [];
    if (name === '' || file === '') throw new UsageError(`"${arg}" is not a file, or name=file`);
    if (files.has(name)) throw new UsageError(`two tables are named "${name}"; name them apart with name=file`);
    files.set(name, file);
  }
  return files;
}

function logWarnings(log: Logger, name: string, warnings: string[]): void {
  for (const reason of warnings) log.warn({ table: name, reason }, 'a file may have been misread');
}

async function reload(server: SenderServer, files: Map<string, string>, flags: TableFlags, log: Logger): Promise<void> {
  for (const [name, file] of files) {
    try {
      const { table, warnings } = await loadTable(file, flags, { settleMs: RELOAD_SETTLE_MS });
      logWarnings(log, name, warnings);
      server.replace(name, table);
      log.info({ table: name, ...describeTable(table) }, 'reloaded');
    } catch (error) {
      log.error({ table: name, reason: (error as Error).message }, 'reload failed; the old table is still served');
    }
  }
}

function sender(args: string[], flags: SenderFlags): Promise<never> {
  const files = filesOf(args);
  if (files.size === 0 && flags.oprf === undefined) throw new UsageError('give at least one file to serve');
  const { helper, insecureHelper = false, allowance, maxDecks, maxDecksPerIdentity, threads } = flags;
  return runServer('sender', flags, async (options, logger) => {
    const [{ startSender }, { settingsOf }] = await Promise.all([
      import('../services/sender.js'),
      import('../server/options.js'),
    ]);
    // Tables can take minutes to build, so mistakes in the settings are found first.
    settingsOf('sender', options);
    helperUrlOf(helper, insecureHelper);
    if (flags.helperCa !== undefined && !(await readText(flags.helperCa)).includes('CERTIFICATE-----')) {
      throw new UsageError(`${flags.helperCa} holds no PEM certificate`);
    }
    const policy = await policyOf(flags, options.secret, logger);
    const oprf = await oprfOf(flags, logger);

    const loaded: [string, Table][] = [];
    for (const [name, file] of files) {
      const { table, warnings } = await withProgress((onProgress) => loadTable(file, flags, { onProgress }));
      logWarnings(logger, name, warnings);
      loaded.push([name, table]);
    }
    const server = await startSender({
      ...options,
      // The first table is the default, and an object would put a name like "2024" before it.
      tables: Object.fromEntries(loaded.slice(0, 1)),
      helper,
      helperCaFile: flags.helperCa,
      insecureHelper,
      authorize: policy?.authorize,
      services: oprf && [oprf.service],
      allowance,
      maxDecks,
      maxDecksPerIdentity,
      uploadMs: flags.uploadTime,
      lifetimeMs: flags.lifetime,
      threads,
    });
    // The list is emptied, so that a table is freed once a reload replaces it.
    const tables = loaded.splice(0).map(([name, table]) => {
      server.replace(name, table);
      return { name, url: `${server.url}/${encodeURIComponent(name)}`, ...describeTable(table) };
    });
    return {
      server,
      details: { tables, oprfId: oprf?.id },
      lines: [
        ...tables.map(({ url, count, kind }) => `  ${url}  ${figure(count)} records, ${kind}`),
        ...(oprf ? [`It offers the OPRF, under the key with the id ${oprf.id}`] : []),
      ],
      async reload() {
        await oprf?.reload();
        await reload(server, files, flags, logger);
      },
    };
  });
}

export function addSender(program: Command): void {
  const { allowance, maxDecks, maxDecksPerIdentity, uploadMs, lifetimeMs } = SENDER_LIMITS;
  const command = program
    .command('sender')
    .summary('serve files as tables')
    .description('Serve files as tables. SIGHUP reads them again, and SIGTERM lets work under way finish.')
    .argument('[[name=]file...]', 'CSV, TSV, JSON, JSON Lines, plain lines or a packed table; the first is the default')
    .requiredOption('--helper <url>', "the helper's URL")
    .option('--helper-ca <file>', "PEM certificates to trust for the helper, in place of Node's bundled ones")
    .option('--insecure-helper', 'allow a helper off loopback without TLS; whoever reads that link can get the table')
    .addOption(
      measured('--threads', wholeNumber(1, MAX_THREADS), 'threads that deal (default: one less than the cores)'),
    );
  addServerOptions(addPolicyOptions(addTableOptions(command)), 7410)
    .addOption(measured('--allowance', COUNT, 'the most rows from one deck; a key takes three', allowance))
    .addOption(measured('--max-decks', COUNT, 'decks dealt at once', maxDecks))
    .addOption(measured('--max-decks-per-identity', COUNT, 'and for one identity', maxDecksPerIdentity))
    .addOption(measured('--upload-time', DURATION, 'for an upload in unconditional mode', uploadMs))
    .addOption(measured('--lifetime', DURATION, 'how long the helper may keep a session', lifetimeMs));
  addOprfOptions(command)
    .addHelpText(
      'after',
      examples(
        'helix-ot sender cities.csv --key name --duplicates group --helper ws://127.0.0.1:7411',
        'helix-ot sender words=words.table prices=prices.table --helper wss://helper.example --secret-file secret.txt',
        'helix-ot sender words.table --helper wss://helper.example --quota 3000 --quota-period 1d',
      ),
    )
    .action(sender);
}
