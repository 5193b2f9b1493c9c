import { isUtf8 } from 'node:buffer';
import { readFile, writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { onFile } from '../files/disk.js';
import type { ConnectOptions, Receiver } from '../lookup/types.js';
import { DEFAULT_TIMEOUT_MS } from '../util/deadline.js';
import { EXIT, UsageError } from './failure.js';
import { answerLines, fetchAll, resultOf } from './get-lines.js';
import { withProgress } from './progress.js';
import { readSecret } from './secrets.js';
import { repeatable } from './server-options.js';
import { examples, jsonLine, printable, report, write } from './terminal.js';
import { COUNT, DURATION, measured } from './units.js';

interface GetFlags extends Pick<ConnectOptions<never>, 'sender' | 'helper' | 'senderKey' | 'helperKey' | 'security'> {
  oneServer?: true;
  localCopy?: true;
  insecure?: true;
  publisherKey?: string[];
  maxAge?: number;
  from?: string;
  info?: boolean;
  stdin?: boolean;
  tokenFile?: string;
  expectVersion?: string;
  padTo?: number;
  allowance?: number;
  timeout: number;
  json?: boolean;
  output?: string;
}

async function queriesOf(args: string[], { from, info, stdin }: GetFlags): Promise<string[]> {
  if ([args.length > 0, from !== undefined, info, stdin].filter(Boolean).length !== 1) {
    throw new UsageError('give one of: indices or keys, --from, --stdin, --info');
  }
  if (from === undefined) return args;
  const bytes = await (from === '-' ? buffer(process.stdin) : onFile(from, () => readFile(from)));
  // A key in another encoding would seem to have no record.
  if (!isUtf8(bytes)) throw new UsageError(`${from === '-' ? 'standard input' : from} is not UTF-8 text`);
  const lines = new TextDecoder().decode(bytes).split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

function indexOf(digits: string, at: number): number {
  if (/^\d+$/.test(digits)) return Number(digits);
  throw new UsageError(`this table has no keys, so give indices: whole numbers from 0, which item ${at + 1} is not`);
}

async function print(table: Receiver<Uint8Array>, queries: string[], flags: GetFlags): Promise<void> {
  const { padTo, allowance, json, output } = flags;
  const keyed = table.info.kind === 'keyed';
  const wanted = keyed ? queries : queries.map(indexOf);
  const records = await withProgress((onProgress) => fetchAll(table, wanted, { padTo, allowance, onProgress }));
  // The links close before any record is looked at, so that the servers cannot time what is done with it.
  await table.close();

  for (const [i, found] of records.entries()) {
    const record = found && Buffer.from(found);
    const asked = keyed ? { key: queries[i] } : { index: Number(queries[i]) };
    if (output !== undefined) await (record && onFile(output, () => writeFile(output, record)));
    else if (json) await write(`${jsonLine({ ...asked, ...resultOf(record) })}\n`);
    else if (!record || process.stdout.isTTY) await write(`${printable(record?.toString() ?? '')}\n`);
    else await write(Buffer.concat([record, Buffer.from('\n')]));
    if (record) continue;
    if (!json) process.stderr.write(`key ${i + 1} of ${records.length} has no record\n`);
    process.exitCode = EXIT.absent;
  }
}

async function get(args: string[], flags: GetFlags, command: Command): Promise<void> {
  const { sender, senderKey, helperKey, security, oneServer, localCopy, insecure, publisherKey } = flags;
  // With one server or a local copy, a helper in the environment is meant for other tables.
  const helper =
    (oneServer || localCopy) && command.getOptionValueSource('helper') === 'env' ? undefined : flags.helper;
  if ([helper, oneServer, localCopy].filter(Boolean).length !== 1) {
    throw new UsageError('give one of: --one-server, --helper <url>, --local-copy');
  }
  const queries = await queriesOf(args, flags);
  if (flags.output !== undefined && (queries.length !== 1 || flags.json)) {
    throw new UsageError('--output takes one index or key, and no --json');
  }
  const token = await readSecret(flags.tokenFile, 'HELIX_OT_TOKEN');
  const { connect } = await import('../receiver/connect.js');
  const links = { sender, helper, oneServer, localCopy, senderKey, helperKey, insecure, timeoutMs: flags.timeout };
  const expect = { version: flags.expectVersion, maxAgeMs: flags.maxAge };
  const table = await withProgress((onProgress) =>
    connect({ ...links, security, token, publisherKey, expect, onProgress }),
  );
  if (flags.stdin)
    return answerLines(table, { padTo: flags.padTo, allowance: flags.allowance }).finally(() => table.close());
  if (!flags.info) return print(table, queries, flags);
  await table.close();
  const lines = Object.entries(table.info)
    .filter(([, value]) => value !== undefined)
    .map(
      ([name, value]) =>
        `${name.padEnd(12)}${name === 'metadata' ? JSON.stringify(value) : value instanceof Date ? value.toISOString() : value}`,
    );
  await report(flags.json, table.info, lines);
}

export function addGet(program: Command): void {
  const url = (role: string, description: string): Option =>
    new Option(`--${role} <url>`, description).env(`HELIX_OT_${role.toUpperCase()}`);
  program
    .command('get')
    .summary('fetch records by index or by key')
    .description(
      'Fetch records in one call, without the servers learning which, and print each on a line. ' +
        'A key with no record gives an empty line. On a terminal, control characters are escaped.',
    )
    .argument('[index-or-key...]', 'keys if the table has them, or else indices from 0')
    .addOption(url('sender', "the sender's URL, whose path names the table").makeOptionMandatory())
    .addOption(url('helper', "the helper's URL"))
    .option('--one-server', 'ask the sender alone, in place of a helper')
    .option('--local-copy', 'download the replica and read it here, in place of a helper')
    .option('-f, --from <file>', 'read indices or keys, one a line, where "ps" cannot see them; - is standard input')
    .option('--stdin', 'stay connected, and answer each line of JSON, such as {"key":"Oslo"} or {"index":4}, with one')
    .option('--info', 'describe the table, and fetch nothing')
    .option('-o, --output <file>', 'write one record to this file, with nothing added')
    .option('--json', 'print a line of JSON for each')
    .addOption(
      new Option('--security <mode>', 'unconditional uploads as many bytes as a deck has')
        .choices(['computational', 'unconditional'])
        .default('computational'),
    )
    .option('--sender-key <fingerprint>', "seal the link to the sender, and accept no other key's")
    .option('--helper-key <fingerprint>', 'the same for the helper')
    .option('--insecure', 'allow an unsealed ws: link off loopback, or one host for both servers')
    .option('--publisher-key <key>', 'accept only what this publisher signed; may be repeated', repeatable)
    .option('--token-file <file>', 'a bearer token for the sender (or HELIX_OT_TOKEN)')
    .option('--expect-version <version>', 'refuse any other version of the table')
    .addOption(measured('--max-age', DURATION, 'refuse a replica that was published longer ago'))
    .addOption(measured('--pad-to', COUNT, 'draw for this many lookups, to hide their number from the helper'))
    .addOption(measured('--allowance', COUNT, 'the rows to ask for and be charged; the sender sees this number'))
    .addOption(measured('--timeout', DURATION, 'the longest silence to wait through', DEFAULT_TIMEOUT_MS))
    .addHelpText(
      'after',
      examples(
        'helix-ot get --sender wss://a.example/cities --one-server Oslo Lima',
        'helix-ot get --sender wss://a.example/cities --helper wss://b.example Oslo Lima',
        'export HELIX_OT_SENDER=ws://127.0.0.1:7410 HELIX_OT_HELPER=ws://127.0.0.1:7411',
        'helix-ot get 41 7 --security unconditional',
        'helix-ot get --from keys.txt --json',
      ),
    )
    .action(get);
}
