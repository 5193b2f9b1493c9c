// The `publish` command: a file, or a file of changes, becomes the next version in a folder that servers follow.
import { unwatchFile, watchFile } from 'node:fs';
import { type Command, Option } from 'commander';
import { RELOAD_SETTLE_MS } from '../files/disk.js';
import { figure } from '../records/limits.js';
import type { Publication, Publisher } from '../replica/publish/publisher.js';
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
  newKey?: boolean;
  watch?: boolean;
  threads?: number;
  json?: boolean;
}

/** Looking at a path, unlike listening to a file, also sees a rename or a new link, and works on any file system. */
const WATCH_MS = 250;
/** A publication that failed is tried again after this long, in case the cause was a full disk and not the file. */
const RETRY_MS = 30_000;

async function publishOnce(
  publisher: Publisher,
  file: string | undefined,
  flags: PublishFlags,
  signal: AbortSignal,
): Promise<void> {
  const metadata = await readMetadata(flags.metadata);
  const settleMs = flags.watch ? RELOAD_SETTLE_MS : 0;
  const before = publisher.current?.version;
  const { result, warnings } = await withProgress((onProgress) =>
    readWithFlags<Publication>(flags, async (options) => {
      const work = { signal, onProgress };
      const { compress, newKey } = flags;
      if (file !== undefined)
        return publisher.publish(file, { ...options, ...work, settleMs, compress, metadata, newKey });
      if (flags.changes === undefined) return publisher.update({ metadata }, work);
      const { readChanges } = await import('./changes.js');
      const reading = { ...work, settleMs, onWarning: options.onWarning };
      const changes = await readChanges(flags.changes, publisher.current?.ignoreCase ?? false, reading);
      return publisher.update({ ...changes, metadata }, work);
    }),
  );
  if (!flags.json) printWarnings(warnings);
  const { publisherKey, tableKeyFile } = publisher;
  const { version, count, bytes, bytesWritten } = result;
  await report(flags.json, { name: flags.name, ...result, publisherKey, tableKeyFile, warnings }, [
    `${version === before ? 'Unchanged' : 'Published'}      ${flags.name}, version ${version}`,
    `Records        ${figure(count)}, in ${formatBytes(bytes)} at each server`,
    `Wrote          ${formatBytes(bytesWritten)} to ${flags.to}`,
    `Publisher key  ${publisherKey}`,
    `Table keys     ${tableKeyFile}, for senders only${flags.newKey ? '; it has a new key, so copy it to them first' : ''}`,
  ]);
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
  for (const path of paths) watchFile(path, { interval: WATCH_MS }, wake);
  try {
    await publishOnce(publisher, file, flags, signal);
    for (;;) {
      await due.take(signal);
      clearTimeout(retry);
      await publishOnce(publisher, file, { ...flags, newKey: false }, signal).catch((error) => {
        if (signal.aborted || !(error instanceof OtError) || error.code === 'CLOSED') throw error;
        const { message, code } = error;
        process.stderr.write(`${flags.json ? jsonLine({ error: message, code }) : `error: ${printable(message)}`}\n`);
        retry = setTimeout(wake, RETRY_MS);
      });
    }
  } catch (error) {
    // A signal is how a watch is meant to end.
    if (!signal.aborted) throw error;
  } finally {
    clearTimeout(retry);
    for (const path of paths) unwatchFile(path, wake);
  }
}

function checkFlags(file: string | undefined, flags: PublishFlags, command: Command): void {
  if (file !== undefined && flags.changes !== undefined)
    throw new UsageError('give a whole file or --changes, not both');
  if (file !== undefined) return;
  if (flags.changes === undefined && flags.metadata === undefined)
    throw new UsageError('give a file, --changes or --metadata');
  const stray = command.options.find(
    (option) =>
      (option.helpGroupHeading === FILE_GROUP || option.long === '--compress' || option.long === '--new-key') &&
      command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (stray) throw new UsageError(`${stray.long} applies only when a whole file is published`);
}

async function publish(file: string | undefined, flags: PublishFlags, command: Command): Promise<void> {
  checkFlags(file, flags, command);
  const { Publisher } = await import('../replica/publish/publisher.js');
  const { name, to: folder, state, threads } = flags;
  const publisher = await Publisher.open({
    name,
    folder,
    state,
    threads,
    onWarning: (message) => printWarnings([message]),
  });
  await interruptibly((signal) => (flags.watch ? watch : publishOnce)(publisher, file, flags, signal)).finally(() =>
    publisher.close(),
  );
}

export function addPublish(program: Command): void {
  const command = program
    .command('publish')
    .summary('publish a file as a replica that servers follow')
    .description('Publish a file, or changes to it, as the next version of a replica. Only what changed is written.')
    .argument('[file]', 'the whole table: CSV, TSV, JSON, JSON Lines or plain lines')
    .addOption(new Option('--name <name>', "the table's name").makeOptionMandatory())
    .addOption(new Option('--to <folder>', 'the public folder, for any static host').makeOptionMandatory())
    .addOption(new Option('--state <folder>', 'the private folder, which holds the keys').makeOptionMandatory())
    .option('--changes <file>', 'in place of a whole file, lines of {"set": key, "value": record} or {"delete": key}')
    .option('--metadata <file>', 'public JSON that receivers see')
    .option('--compress', 'deflate each record')
    .option('--new-key', 'seal everything under a new table key')
    .option('--watch', 'go on, and publish again whenever a file changes')
    .addOption(measured('--threads', wholeNumber(1, 1024), 'threads that seal records (default: one for each core)'))
    .option('--json', 'print one line of JSON for each version');
  addTableOptions(command)
    .addHelpText(
      'after',
      examples(
        'helix-ot publish prices.csv --key sku --name prices --to public/prices --state private/prices',
        'helix-ot publish --changes today.jsonl --name prices --to public/prices --state private/prices',
      ),
    )
    .action(publish);
}
