// The `publish` command: a file, or a file of changes, becomes the next version in a folder that servers follow.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { unwatchFile, watchFile } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { RELOAD_SETTLE_MS } from '../files/disk.js';
import { Poller } from '../files/poll.js';
import { isFolder, stampOfFolder } from '../records/folder.js';
import { figure } from '../records/limits.js';
import { MAX_SHARDS } from '../replica/format/shape.js';
import type { Publication, Publisher, PublishOptions } from '../replica/publish/publisher.js';
import { OtError } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import { interruptibly, UsageError } from './failure.js';
import { readMetadata } from './metadata.js';
import { withProgress } from './progress.js';
import { addTableOptions, FILE_GROUP, readWithFlags, type TableFlags } from './table-options.js';
import { examples, jsonLine, printable, printWarnings, report } from './terminal.js';
import { formatBytes, measured, wholeNumber } from './units.js';

interface PublishFlags extends TableFlags {
  name: string;
  to: string;
  state: string;
  changes?: string;
  metadata?: string;
  compress?: boolean;
  public?: boolean;
  shards?: number;
  cursor?: string;
  /** The options that `--reset` names, each as null. */
  reset?: Record<string, null>;
  force?: boolean;
  newKey?: boolean;
  onNewKey?: string;
  addSigningKey?: boolean;
  useSigningKey?: string;
  watch?: boolean;
  threads?: number;
  json?: boolean;
}

/** Looking at a path, unlike listening to a file, also sees a rename or a new link, and works on any file system. */
const WATCH_MS = 250;
/** A look at a folder asks about every file in it. */
const WATCH_FOLDER_MS = 1000;
/** A publication that failed is tried again after this long, in case the cause was a full disk and not the file. */
const RETRY_MS = 30_000;

/** The path goes in the environment, so that the shell never reads it as part of the command. */
async function runHook(command: string, tableKeyFile: string, signal: AbortSignal): Promise<void> {
  const env = { ...process.env, TABLE_KEY_FILE: tableKeyFile };
  const child = spawn(command, { shell: true, env, signal, stdio: ['ignore', process.stderr, process.stderr] });
  const [status] = await once(child, 'exit').finally(() => signal.throwIfAborted());
  if (status !== 0) throw new OtError('BAD_TABLE', 'the command of --on-new-key failed, so the table stays as it is');
}

async function publishFile(
  publisher: Publisher,
  file: string,
  flags: PublishFlags,
  options: PublishOptions & { signal: AbortSignal },
) {
  const { compress, shards, newKey, onNewKey: hook, reset } = flags;
  if (newKey && hook === undefined && (await publisher.addTableKey())) {
    const steps = `copy ${publisher.tableKeyFile} to every sender, and run this again`;
    throw new OtError('BAD_TABLE', `the new table key is made, and nothing is published yet: ${steps}`);
  }
  const onNewKey = hook === undefined ? undefined : (path: string) => runHook(hook, path, options.signal);
  return publisher.publish(file, { ...options, compress, shards, public: flags.public, newKey, onNewKey, ...reset });
}

async function publishOnce(
  publisher: Publisher,
  file: string | undefined,
  flags: PublishFlags,
  signal: AbortSignal,
): Promise<void> {
  const { force, cursor, metadata } = { ...flags, metadata: await readMetadata(flags.metadata), ...flags.reset };
  const settleMs = flags.watch ? RELOAD_SETTLE_MS : 0;
  const before = publisher.current?.version;
  const { result, warnings } = await withProgress((onProgress) =>
    readWithFlags<Publication>(flags, async (options) => {
      const call = { signal, onProgress, force, cursor };
      if (flags.useSigningKey !== undefined) return publisher.useSigningKey(flags.useSigningKey);
      if (file !== undefined) return publishFile(publisher, file, flags, { ...options, ...call, settleMs, metadata });
      if (flags.changes === undefined) return publisher.update({ metadata }, call);
      const { readChanges } = await import('./changes.js');
      const { ignoreCase = false } = publisher.current ?? {};
      const rules = { ignoreCase, keyRule: publisher.keyRule };
      const { lines, ...changes } = await readChanges(flags.changes, rules, { signal, onProgress, settleMs });
      return publisher.update({ ...changes, metadata }, call).catch((error) => {
        // The publisher knows a record only by its position among those that are set.
        const message = error.message.replace(
          /at position (\d+)/,
          (_: string, at: string) => `at line ${lines[Number(at)]}`,
        );
        throw error instanceof OtError ? Object.assign(error, { message }) : error;
      });
    }),
  );
  if (!flags.json) printWarnings(warnings);
  const { publisherKey, tableKeyFile } = publisher;
  const { version, count, bytes, shards, bytesWritten } = result;
  const facts = { name: flags.name, ...result, publisherKey, tableKeyFile, cursor: publisher.cursor, warnings };
  await report(flags.json, facts, [
    `${version === before ? 'Unchanged' : 'Published'}      ${flags.name}, version ${version}`,
    `Records        ${figure(count)}, in ${formatBytes(bytes)} at each server${shards ? `, or over its workers for ${shards} shards` : ''}`,
    `Wrote          ${formatBytes(bytesWritten)} to ${flags.to}`,
    `Publisher key  ${publisherKey}`,
    `Table keys     ${tableKeyFile}, for senders only`,
    ...(facts.cursor === undefined ? [] : [`Cursor         ${facts.cursor}`]),
  ]);
}

async function addSigningKey(publisher: Publisher, { json }: PublishFlags): Promise<void> {
  const [{ publisherKey }, nextPublisherKey] = [publisher, await publisher.addSigningKey()];
  await report(json, { publisherKey, nextPublisherKey }, [
    `Publisher key  ${publisherKey}`,
    `Next key       ${nextPublisherKey}`,
    'Give every follower both, and then run this with --use-signing-key and the next key.',
  ]);
}

/** Calls `wake` when anything in a folder changes, at any depth. A folder that cannot be listed counts as a change. */
async function watchFolder(folder: string, wake: () => void): Promise<Poller> {
  let last: string | undefined;
  async function look(): Promise<void> {
    const stamp = await stampOfFolder(folder).catch(() => '');
    if (last !== undefined && stamp !== last) wake();
    last = stamp;
  }
  const poller = new Poller(look, { everyMs: WATCH_FOLDER_MS });
  await poller.poll();
  return poller;
}

/** Publishes now, and again whenever a file changes. A later failure is printed, and the last version stays. */
async function watch(
  publisher: Publisher,
  file: string | undefined,
  flags: PublishFlags,
  signal: AbortSignal,
): Promise<void> {
  const paths = [file, flags.changes, flags.metadata].filter((path) => path !== undefined);
  const due = new Queue<void>();
  const wake = (): void => {
    if (due.size === 0) due.put();
  };
  let retry: NodeJS.Timeout | undefined;
  let failures = 0;
  const poller = file !== undefined && (await isFolder(file)) ? await watchFolder(file, wake) : undefined;
  for (const path of paths) watchFile(path, { interval: WATCH_MS }, wake);
  try {
    await publishOnce(publisher, file, flags, signal);
    for (;;) {
      await due.take(signal);
      clearTimeout(retry);
      await publishOnce(publisher, file, { ...flags, newKey: false, force: false }, signal).catch((error) => {
        if (signal.aborted || !(error instanceof OtError) || error.code === 'CLOSED') throw error;
        const { message, code } = error;
        failures++;
        const text = `error: ${printable(message)} (failure ${failures} of this watch)`;
        process.stderr.write(`${flags.json ? jsonLine({ error: message, code, failures }) : text}\n`);
        retry = setTimeout(wake, RETRY_MS);
      });
    }
  } catch (error) {
    // A signal is how a watch is meant to end.
    if (!signal.aborted) throw error;
  } finally {
    clearTimeout(retry);
    for (const path of paths) unwatchFile(path, wake);
    await poller?.close();
  }
}

const WITH_ANY = ['--name', '--to', '--state', '--threads', '--json', '--config'];
const WITH_UPDATE = ['--changes', '--metadata', '--cursor', '--reset', '--force', '--watch'];
const ALONE = ['--add-signing-key', '--use-signing-key'];

/** Refuses a flag that would have no effect. */
function checkFlags(file: string | undefined, flags: PublishFlags, command: Command): void {
  const given = command.options
    .filter((option) => command.getOptionValueSource(option.attributeName()) === 'cli')
    .map((option) => `${option.long}`)
    .filter((flag) => !WITH_ANY.includes(flag));
  const alone = given.find((flag) => ALONE.includes(flag));
  if (alone && (given.length > 1 || file !== undefined)) throw new UsageError(`${alone} is a step of its own`);
  if (file !== undefined && flags.changes !== undefined)
    throw new UsageError('give a whole file or --changes, not both');
  const reset = Object.keys(flags.reset ?? {});
  if (reset.some((name) => flags[name as keyof PublishFlags] !== undefined)) {
    throw new UsageError('a flag cannot be both given and reset');
  }
  if (alone || file !== undefined) return;

  if (flags.changes === undefined && flags.metadata === undefined && reset.length === 0) {
    throw new UsageError('give a file, --changes or --metadata');
  }
  const resetsRule = reset.some((name) => !WITH_UPDATE.includes(`--${name}`));
  const stray = resetsRule ? 'that --reset' : given.find((flag) => !WITH_UPDATE.includes(flag));
  if (stray) throw new UsageError(`${stray} applies only when a whole file is published`);
}

/** Collects the names that `--reset` is given. */
function addReset(command: Command, flag: string, earlier: PublishFlags['reset']): PublishFlags['reset'] {
  const lasting = command.options.filter(
    ({ helpGroupHeading, long }) =>
      helpGroupHeading === FILE_GROUP ||
      ['--public', '--compress', '--shards', '--metadata', '--cursor'].includes(`${long}`),
  );
  const option = lasting.find((candidate) => candidate.name() === flag);
  if (option) return { ...earlier, [option.attributeName()]: null };
  throw new InvalidArgumentError(`It must be one of ${lasting.map((candidate) => candidate.name()).join(', ')}.`);
}

async function publish(file: string | undefined, parsed: PublishFlags, command: Command): Promise<void> {
  // A flag that is left out keeps its last value, so the parser's defaults must not pass for given ones.
  const entries = Object.entries(parsed).filter(([name]) => command.getOptionValueSource(name) !== 'default');
  const flags = Object.fromEntries(entries) as PublishFlags;
  checkFlags(file, flags, command);
  const { Publisher } = await import('../replica/publish/publisher.js');
  const { name, to: folder, state, threads } = flags;
  const onWarning = (message: string): void => printWarnings([message]);
  const publisher = await Publisher.open({ name, folder, state, threads, onWarning });
  await interruptibly((signal) =>
    flags.addSigningKey
      ? addSigningKey(publisher, flags)
      : (flags.watch ? watch : publishOnce)(publisher, file, flags, signal),
  ).finally(() => publisher.close());
}

export function addPublish(program: Command): void {
  const command: Command = program
    .command('publish')
    .summary('publish a file as a replica that servers follow')
    .description(
      'Publish a file, or changes to it, as the next version of a replica. Only what changed is written. ' +
        'The flags that describe the table keep their last value when they are left out.',
    )
    .argument('[file]', 'the whole table: CSV, TSV, JSON, JSON Lines, plain lines, or a folder of documents')
    .addOption(new Option('--name <name>', "the table's name").makeOptionMandatory())
    .addOption(new Option('--to <folder>', 'the public folder, for any static host').makeOptionMandatory())
    .addOption(new Option('--state <folder>', 'the private folder, which holds the keys').makeOptionMandatory())
    .option('--changes <file>', 'in place of a whole file, lines of {"set": key, "value": record} or {"delete": key}')
    .option('--metadata <file>', 'public JSON that receivers see; with no file, only that changes')
    .option('--public', 'the records are no secret, so senders need no table key and lookups no unlock')
    .option('--compress', 'deflate each record')
    .addOption(
      measured(
        '--shards',
        wholeNumber(1, MAX_SHARDS),
        'cut the table into this many, to build one at a time and serve each from workers',
      ),
    )
    .option('--cursor <text>', "your place in a database's log, stored privately with the change")
    .option(
      '--reset <flag>',
      'drop the last value of a flag, such as ignore-case; may be repeated',
      (flag, earlier?: PublishFlags['reset']) => addReset(command, flag, earlier),
    )
    .option(
      '--force',
      'allow, once, another rule for keys, a table made public, the loss of most keys, lookups over twice as large, or a state in doubt',
    )
    .option('--new-key', 'make a new table key for you to copy to the senders; run again, seal everything under it')
    .option(
      '--on-new-key <command>',
      'a shell command that copies the file in the variable TABLE_KEY_FILE to the senders, so that a new key takes one run',
    )
    .option('--add-signing-key', "make the next signing key, and print it for the followers' lists")
    .option('--use-signing-key <key>', 'sign with that key from now on')
    .option('--watch', 'go on, and publish again a second after a file changes, or 30 seconds after a failure')
    .addOption(measured('--threads', wholeNumber(1, 1024), 'threads that seal records (default: one for each core)'))
    .option('--json', 'print one line of JSON for each version');
  addTableOptions(command)
    .addHelpText(
      'after',
      examples(
        'helix-ot publish prices.csv --key sku --name prices --to public/prices --state private/prices',
        'helix-ot publish papers/ --name papers --to public/papers --state private/papers',
        'helix-ot publish --changes today.jsonl --name prices --to public/prices --state private/prices',
      ),
    )
    .action(publish);
}
