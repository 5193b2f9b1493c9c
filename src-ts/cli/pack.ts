import { stat } from 'node:fs/promises';
import { format, parse } from 'node:path';
import { type Command, Option } from 'commander';
import { figure } from '../records/limits.js';
import { SENDER_LIMITS } from '../server/defaults.js';
import type { Cost, Links } from './cost.js';
import { interruptibly, UsageError } from './failure.js';
import type { Deck } from './methods.js';
import { withProgress } from './progress.js';
import { addTableOptions, describeTable, loadTable, readWithFlags, type TableFlags } from './table-options.js';
import { examples, printWarnings, report } from './terminal.js';
import { COUNT, formatBytes, measured } from './units.js';

interface PackFlags extends TableFlags {
  output?: string;
  dryRun?: boolean;
  preview?: boolean;
  compress?: boolean;
  allowance: number;
  json?: boolean;
}

const LINKS: Record<keyof Links, string> = {
  receiverToSender: 'receiver to sender',
  senderToHelper: 'sender to helper',
  receiverToHelper: 'receiver to helper',
  helperToReceiver: 'helper to receiver',
};

async function outputOf(file: string, flags: PackFlags): Promise<string> {
  const { output = format({ ...parse(file.replace(/\.gz$/i, '')), base: undefined, ext: '.table' }) } = flags;
  const [from, to] = await Promise.all([file, output].map((path) => stat(path, { bigint: true }).catch(() => {})));
  if (from && !from.isFile() && !from.isDirectory() && flags.output === undefined) {
    throw new UsageError('a table from a pipe needs a name: give --output, or --dry-run');
  }
  if (from && to && from.dev === to.dev && from.ino === to.ino) {
    throw new UsageError(`the table would replace its source, ${file}: give another --output, or --dry-run`);
  }
  // A new table holds its source's records, so it is open to nobody whom the source keeps out.
  if (from?.isFile()) process.umask(process.umask(0o077) | (~Number(from.mode) & 0o077));
  return output;
}

function shapeLines({ count, kind, rows, rowBytes, padding }: Deck): string[] {
  const { share, typicalBytes, longestBytes, outlier } = padding;
  const lines = [
    `Records  ${figure(count)}, fetched by ${kind === 'keyed' ? 'key' : 'index'}`,
    `Rows     ${figure(rows)} of ${figure(rowBytes)} bytes, ${formatBytes(rows * rowBytes)} in all`,
    `Padding  ${Math.floor(100 * share)}%: the median record has ${figure(typicalBytes)} bytes, ` +
      `and the longest ${figure(longestBytes)}`,
  ];
  if (!outlier) return lines;
  const where = `at position ${outlier.position}${outlier.line ? ` (line ${outlier.line})` : ''}`;
  const others = `99% of the others fit in ${figure(outlier.othersBytes)} bytes`;
  return [...lines, `Outlier  the record ${where} widens every row; ${others}`];
}

function costLines({ lookup, batch, session }: Cost): string[] {
  const row = (label: string, cells: string[], width = 15): string =>
    label.padEnd(20) + cells.map((cell) => cell.padStart(width)).join('');
  const decks = [lookup, batch].flatMap(({ computational, unconditional }) => [computational, unconditional]);
  return [
    row('A deck moves', ['for one lookup', `for ${figure(batch.rows)} rows`], 30),
    row('', ['computational', 'unconditional', 'computational', 'unconditional']),
    ...Object.entries(LINKS).map(([link, label]) =>
      row(
        `  ${label}`,
        decks.map((links) => formatBytes(links[link as keyof Links])),
      ),
    ),
    '  and about a kilobyte of messages.',
    '',
    `A session of ${figure(session.lookups)} lookups takes one deck, ` +
      `and ${formatBytes(session.helperMemoryBytes)} of the helper's memory.`,
  ];
}

/** What is reported about a deck, as JSON and for people. */
async function describeDeck(table: Deck, allowance: number): Promise<{ facts: object; lines: string[] }> {
  const cost = (await import('./cost.js')).costOf(table.layout, allowance);
  return {
    facts: { ...describeTable(table), padding: table.padding, cost },
    lines: [...shapeLines(table), '', ...costLines(cost)],
  };
}

/** A file that is too large for a deck still fails, as packing it would, but only after it was costed as a replica. */
async function dryRun(file: string, flags: PackFlags): Promise<void> {
  const { compareMethods, comparisonLines } = await import('./methods.js');
  const { result, warnings } = await withProgress((onProgress) =>
    readWithFlags(flags, (options) => compareMethods(file, { ...options, compress: flags.compress, onProgress })),
  );
  if (!flags.json) printWarnings(warnings);
  const { deck, deckRefusal, replica, advice } = result;
  const described = deck && (await describeDeck(deck, flags.allowance));
  await report(flags.json, { ...described?.facts, replica, advice, warnings }, [
    ...(described ? [...described.lines, ''] : []),
    ...comparisonLines(result),
  ]);
  if (deckRefusal) throw deckRefusal;
}

async function pack(file: string, flags: PackFlags): Promise<void> {
  if (flags.preview) return (await import('./preview.js')).preview(file, flags);
  if (flags.dryRun && flags.output !== undefined) await outputOf(file, flags);
  if (flags.dryRun) return dryRun(file, flags);
  if (flags.compress) throw new UsageError('only a replica is compressed, so --compress needs --dry-run');
  const output = await outputOf(file, flags);
  const { table, warnings } = await withProgress((onProgress) => loadTable(file, flags, { onProgress }));
  if (!flags.json) printWarnings(warnings);
  const { facts, lines } = await describeDeck(table, flags.allowance);
  await interruptibly((signal) => withProgress((onProgress) => table.save(output, { signal, onProgress })));
  await report(flags.json, { output, ...facts, warnings }, [`Wrote    ${output}, version ${table.version}`, ...lines]);
}

export function addPack(program: Command): void {
  const command = program
    .command('pack')
    .summary('build a table from a file, and say what it will cost')
    .description('Build a table from a file, save it for senders to open at once, and say what serving it will cost.')
    .argument('<file>', 'CSV, TSV, JSON, JSON Lines, plain lines, a packed table, or with --dry-run a folder')
    .option('-o, --output <file>', 'where to save it (default: beside the file, ending in .table)')
    .option('-n, --dry-run', 'only say what it will cost, in each way of serving it')
    .option('--compress', 'with --dry-run, cost a replica whose records are deflated')
    .addOption(
      new Option('--preview', 'only print the first and last keys and records, as they were read').conflicts([
        'output',
        'dryRun',
        'compress',
        'allowance',
      ]),
    )
    .addOption(measured('--allowance', COUNT, "the sender's --allowance, for the costs", SENDER_LIMITS.allowance))
    .option('--json', 'print one line of JSON');
  addTableOptions(command)
    .addHelpText(
      'after',
      examples(
        'helix-ot pack cities.csv --key name --ignore-case --duplicates group',
        'helix-ot pack passwords.txt --key line --output breached.table',
        "helix-ot pack blocked.txt --key line --no-value --comment '#' --trim --preview",
        'helix-ot pack cities.table --dry-run --json',
      ),
    )
    .action(pack);
}
