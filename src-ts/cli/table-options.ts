// The flags that say how a file becomes a table.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { FileOptions, Table, WorkOptions } from '../deck/build/table.js';
import { DUPLICATES } from '../lookup/keys.js';
import { FORMATS, MISSING_KEY } from '../records/file-options.js';
import { READING_OPTIONS } from '../records/option-names.js';
import type { Replica, ReplicaOptions } from '../replica/serve/replica.js';
import { measured, wholeNumber } from './units.js';

/** Each flag has the name of its option in `Table.fromFile`. */
export type TableFlags = Omit<FileOptions, keyof WorkOptions | 'onWarning' | 'settleMs'>;

const FLAG_NAMES = READING_OPTIONS.split(' ') as (keyof TableFlags)[];

/** Their heading in the help. */
export const FILE_GROUP = 'Reading a file:';

function rangeColumns(text: string): TableFlags['range'] {
  const names = text.split(',').map((name) => name.trim());
  if (names.length > 2 || names.includes('')) throw new InvalidArgumentError('It must name one column, or two.');
  return names.length === 1 ? names[0] : [names[0], names[1]];
}

export function addTableOptions(command: Command): Command {
  return command
    .optionsGroup(FILE_GROUP)
    .option('-k, --key <column>', 'fetch rows by this column or JSON path, and not by position; "line" for plain lines')
    .option(
      '--range <columns>',
      'in place of --key, find rows by an address or a number: a column of CIDR blocks, or "first,last"',
      rangeColumns,
    )
    .option('--value <column>', 'store only this column or JSON path as the record')
    .option('--no-value', 'store no record, so that the table is a set of keys')
    .option('-i, --ignore-case', 'compare keys without regard to letter case')
    .addOption(new Option('--duplicates <rule>', 'what to do when a key repeats (default: error)').choices(DUPLICATES))
    .addOption(
      new Option('--missing-key <rule>', 'what to do with a row that has no key (default: error)').choices(MISSING_KEY),
    )
    .addOption(new Option('--format <format>', "by default, the file's extension decides").choices(FORMATS))
    .option('--rows <path>', 'where the array of rows is, inside a JSON object')
    .option('--comment <text>', 'leave out lines that begin with this')
    .option('--trim', 'drop the space around each line or cell')
    .option('--no-trim', 'take keys exactly as typed, with any space or invisible marks')
    .option('--encoding <label>', 'such as windows-1252 or utf-16le (default: utf-8)')
    .option('--delimiter <text>', 'what separates cells (default: whichever of , ; | and tab fits)')
    .addOption(measured('--header-line', wholeNumber(0, 2 ** 31), "the header's line, from 1; 0 if there is none"))
    .option('--quotes', 'take quotation marks for quotes, even where they could be ditto marks')
    .option('--no-quotes', 'take quotation marks for plain text')
    .option('--short-rows', 'take a row with too few cells to end in empty ones')
    .optionsGroup('Options:');
}

/** The library's advice names its options, such as "the headerLine option". Here they are flags. */
function inFlags(message: string): string {
  const flag = (name: string): string => `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
  return message
    .replace(/the (quotes|trim) option to (true|false)/g, (_, name, to) => flag(to === 'true' ? name : `no-${name}`))
    .replace('ignoreCase and duplicates', '--ignore-case and --duplicates')
    .replace(/the (\w+)(?: or (\w+))? option\b/g, (_, one, other) => flag(one) + (other ? ` or ${flag(other)}` : ''));
}

/** Gives `read` the options that the flags stand for. Warnings are returned, since a progress bar may be in their way. */
export async function readWithFlags<T>(
  flags: TableFlags,
  read: (options: FileOptions) => Promise<T>,
): Promise<{ result: T; warnings: string[] }> {
  const options = Object.fromEntries(FLAG_NAMES.map((name) => [name, flags[name]]));
  const warnings: string[] = [];
  const onWarning = (message: string) => warnings.push(inFlags(message));
  const result = await read({ ...options, onWarning }).catch((error) => {
    throw Object.assign(error, { message: inFlags(error.message) });
  });
  return { result, warnings };
}

/** Reads any file that `Table.fromFile` does, as the flags say. */
export async function loadTable(
  file: string,
  flags: TableFlags,
  more: Pick<FileOptions, 'onProgress' | 'settleMs'> = {},
): Promise<{ table: Table; warnings: string[] }> {
  const { Table } = await import('../deck/build/table.js');
  const { result, warnings } = await readWithFlags(flags, (options) => Table.fromFile(file, { ...options, ...more }));
  return { table: result, warnings };
}

/** The same as a replica, which may take the place of `last`. */
export async function loadReplica(
  file: string,
  flags: TableFlags,
  more: Pick<FileOptions, 'onProgress' | 'settleMs'> & ReplicaOptions = {},
  last?: Replica,
): Promise<{ table: Replica; warnings: string[] }> {
  const { Replica } = await import('../replica/serve/replica.js');
  const read = (options: FileOptions) => (last ? last.reread(file, options) : Replica.fromFile(file, options));
  const { result, warnings } = await readWithFlags(flags, (options) => read({ ...options, ...more }));
  return { table: result, warnings };
}

/** What may be shown or logged about a table. */
export function describeTable({ kind, version, count, rows, rowBytes }: Omit<Table, 'bytes' | 'save'> | Replica) {
  return { kind, version, count, rows, rowBytes };
}
