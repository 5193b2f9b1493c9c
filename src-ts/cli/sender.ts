import { parse } from 'node:path';
import type { Command } from 'commander';
import { figure } from '../records/limits.js';
import { checkUnexposed } from '../roles/exposure.js';
import type { SenderOptions } from '../roles/sender.js';
import { COPY_LIMITS, SENDER_LIMITS } from '../server/defaults.js';
import type { ServerOptions } from '../server/options.js';
import { runServer } from './daemon.js';
import { UsageError } from './failure.js';
import { addFollowOptions, type FollowFlags, publishedOf, valuesFor } from './follow-options.js';
import { addOprfOptions, type OprfFlags, oprfOf } from './oprf.js';
import { addPolicyOptions, jwtOf, type PolicyFlags, policyOf } from './policy-options.js';
import { type ReloadFlags, type TableFile, TableFiles } from './reload.js';
import {
  addServerOptions,
  isSet,
  refuseIdleFlags,
  repeatable,
  requireSecret,
  type ServerFlags,
} from './server-options.js';
import { addTableOptions, describeTable, FILE_GROUP } from './table-options.js';
import { examples } from './terminal.js';
import { COUNT, DURATION, measured, wholeNumber } from './units.js';

/** The most that libuv will start. */
const MAX_THREADS = 1024;

interface SenderFlags extends ServerFlags, ReloadFlags, PolicyFlags, OprfFlags, FollowFlags {
  /** Given with no file, it stands for all the files. */
  replica?: string[] | true;
  oneServer?: boolean;
  copies?: boolean;
  copiesPerHour: number;
  tableKey?: string[];
  helper?: string;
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
function filesOf(args: string[], { replica = [], oneServer }: SenderFlags): Map<string, TableFile> {
  const files = new Map<string, TableFile>();
  for (const [i, arg] of [...args, ...(replica === true ? [] : replica)].entries()) {
    const [, name = parse(arg.replace(/\.gz$/i, '')).name, file = arg] = /^([^=/\\]*)=(.*)$/s.exec(arg) ?? [];
    if (name === '' || file === '') throw new UsageError(`"${arg}" is not a file, or name=file`);
    if (files.has(name)) throw new UsageError(`two tables are named "${name}"; name them apart with name=file`);
    files.set(name, { file, method: oneServer || replica === true || i >= args.length ? 'replica' : 'deck' });
  }
  return files;
}

/** A folder's reader knows key files by their form, but these secrets may have any. */
async function checkSecretsApart(files: Map<string, TableFile>, flags: SenderFlags): Promise<void> {
  const { liesIn } = await import('../records/folder.js');
  const { secretFile, keyFile, jwtSecretFile, redisUrlFile, natsCreds, followHeaders = [] } = flags;
  for (const secret of [secretFile, keyFile, jwtSecretFile, redisUrlFile, natsCreds, ...followHeaders]) {
    for (const { file } of files.values()) {
      if (secret && (await liesIn(secret, file))) {
        throw new UsageError(`${secret} is a secret, and would be served with ${file}: move it out`);
      }
    }
  }
}

/** The options that the flags stand for, less those that depend on the tables. */
function optionsOf(flags: SenderFlags, shared: ServerOptions): Omit<SenderOptions, 'tables'> {
  const { helper, insecureHelper, open, allowance, threads, maxDecks, maxDecksPerIdentity } = flags;
  const options = { ...shared, open, allowance, threads };
  if (helper === undefined) return options;
  const deckLimits = { maxDecks, maxDecksPerIdentity, uploadMs: flags.uploadTime, lifetimeMs: flags.lifetime };
  return {
    ...options,
    ...deckLimits,
    secret: requireSecret(shared),
    helper,
    helperCaFile: flags.helperCa,
    insecureHelper,
  };
}

function sender(args: string[], flags: SenderFlags, command: Command): Promise<never> {
  const files = filesOf(args, flags);
  const published = publishedOf(flags.follow ?? [], flags);
  const tableKeys = flags.tableKey ? valuesFor(flags.follow ?? [], '--table-key', flags.tableKey) : [];
  const methods = [...files.values()].map(({ method }) => method);
  if (files.size + published.length === 0 && flags.oprf === undefined) {
    throw new UsageError('give at least one file to serve');
  }
  if (flags.helper === undefined && methods.includes('deck')) {
    throw new UsageError(
      "decks need the helper's URL: give --helper <url>, or serve the file with --one-server or --replica",
    );
  }
  const fileFlag = command.options.find((option) => option.helpGroupHeading === FILE_GROUP && isSet(command, option));
  if (fileFlag && files.size === 0) throw new UsageError(`${fileFlag.long} needs a file to read`);
  return runServer('sender', flags, async (shared, logger) => {
    const [{ checkWithNats, senderSettingsOf, startSender }, { Replica }] = await Promise.all([
      import('../roles/sender.js'),
      import('../replica/serve/replica.js'),
    ]);
    // Tables can take minutes to build, so mistakes in the settings are found first.
    if (flags.nats !== undefined) checkWithNats(flags);
    await checkSecretsApart(files, flags);
    const [firstSource] = [...[...files.values()].map(({ file }) => file), ...(flags.follow ?? []), `${flags.oprf}`];
    const { policy, quotaFile } = await policyOf(flags, shared, firstSource);
    const options = { ...optionsOf(flags, shared), ...policy };
    await senderSettingsOf(options);
    const hasSecretFiles = methods.some((method) => method === 'deck' || !flags.public);
    if (hasSecretFiles && !policy && !flags.open) checkUnexposed(options);
    const oprf = await oprfOf(flags, logger);

    const tableFiles = new TableFiles(files, flags, logger);
    const loaded = await tableFiles.load();
    for (const [i, source] of published.entries()) {
      const replica = await Replica.follow({ ...source, tableKeyFile: tableKeys[i], pollMs: flags.poll });
      if (loaded.some(([name]) => name === replica.name))
        throw new UsageError(`two tables are named "${replica.name}"`);
      loaded.push([replica.name as string, replica]);
    }
    const replicas = loaded.filter(([, table]) => table instanceof Replica).map(([name]) => name);
    const server = await startSender({
      ...options,
      // The first table is the default, and an object would put a name like "2024" before it.
      tables: new Map(loaded),
      ...(flags.oneServer && { oneServer: replicas }),
      ...(flags.copies && { copies: replicas, copiesPerHour: flags.copiesPerHour }),
      services: oprf && [oprf.service],
    });
    // The list is emptied, so that a table is freed once a reload replaces it.
    const tables = loaded.splice(0).map(([name, table]) => {
      const method = table instanceof Replica ? 'replica' : 'deck';
      return { name, method, url: `${server.url}/${encodeURIComponent(name)}`, ...describeTable(table) };
    });
    return {
      server,
      details: { tables, quotaFile, oprfId: oprf?.id },
      lines: [
        ...tables.map(
          ({ url, count, kind, method }) =>
            `  ${url}  ${figure(count)} records, ${kind}${method === 'deck' ? '' : `, as a replica${flags.oneServer ? ' for one server' : ''}`}`,
        ),
        ...(quotaFile ? [`Its quota is kept in ${quotaFile}`] : []),
        ...(oprf ? [`It offers the OPRF, under the key with the id ${oprf.id}`] : []),
      ],
      rotate: async ({ secret }) => policy?.reload(await jwtOf(flags, secret)),
      close: policy?.close,
      async reload() {
        await oprf?.reload();
        await tableFiles.reload(server);
      },
    };
  });
}

export function addSender(program: Command): void {
  const { allowance, maxDecks, maxDecksPerIdentity, uploadMs, lifetimeMs } = SENDER_LIMITS;
  const command = program
    .command('sender')
    .summary('serve files as tables')
    .description(
      'Serve files as tables. SIGHUP reads them again with the secrets and certificates, and SIGTERM lets work under way finish.',
    )
    .argument('[[name=]file...]', 'CSV, TSV, JSON, JSON Lines, plain lines or a packed table; the first is the default')
    .option('--one-server', 'serve every file as a replica, and answer receivers with no helper')
    .option('--helper <url>', "the helper's URL, which only decks need")
    .option('--helper-ca <file>', "PEM certificates to trust for the helper, in place of Node's bundled ones")
    .option('--insecure-helper', 'allow a helper off loopback without TLS; whoever reads that link can get the table')
    .addOption(
      measured(
        '--threads',
        wholeNumber(1, MAX_THREADS),
        'threads that deal or scan (default: one less than the cores)',
      ),
    );
  addServerOptions(addPolicyOptions(addTableOptions(command)), 7410)
    .addOption(
      measured(
        '--allowance',
        COUNT,
        'the most rows from one deck; a key takes three. For a replica, keys in a call',
        allowance,
      ),
    )
    .addOption(measured('--max-decks', COUNT, 'decks dealt at once', maxDecks))
    .addOption(measured('--max-decks-per-identity', COUNT, 'and for one identity', maxDecksPerIdentity))
    .addOption(measured('--upload-time', DURATION, 'for an upload in unconditional mode', uploadMs))
    .addOption(measured('--lifetime', DURATION, 'how long the helper may keep a session', lifetimeMs));
  addFollowOptions(command, 'serve the replica in a published folder, or at its URL')
    .option(
      '--table-key <file>',
      "the publisher's keys of a secret table: one file for all sources; may be repeated for each",
      repeatable,
    )
    .option(
      '--replica [[name=]file]',
      'serve this file as a replica; may be repeated. Alone, it means every file',
      repeatable,
    )
    .option('--public', "a replica's records are no secret, so a lookup needs no unlock")
    .option('--compress', "deflate each of a replica's records")
    .option('--metadata <file>', 'public JSON that every receiver of a replica gets')
    .option('--copies', 'let receivers download the replicas, encrypted, and so need no helper')
    .addOption(measured('--copies-per-hour', COUNT, 'for one identity', COPY_LIMITS.copiesPerHour));
  refuseIdleFlags(command, {
    '--helper': '--helper-ca --insecure-helper --max-decks --max-decks-per-identity --upload-time --lifetime',
    '--replica or --one-server or --follow': '--copies',
    '--replica or --one-server': '--public --compress --metadata --range',
    '--copies': '--copies-per-hour',
    '--follow': '--poll --cache',
  });
  addOprfOptions(command)
    .addHelpText(
      'after',
      examples(
        'helix-ot sender capitals.csv --key country --one-server',
        'helix-ot sender cities.csv --key name --duplicates group --helper ws://127.0.0.1:7411',
        'helix-ot sender words=words.table prices=prices.table --helper wss://helper.example --secret-file secret.txt',
        'helix-ot sender --replica cities.csv --key name --duplicates group',
        'helix-ot sender words.table --helper wss://helper.example --quota 3000 --quota-period 1d',
      ),
    )
    .action(sender);
}
