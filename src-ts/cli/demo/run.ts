// The demo's own process: it serves the pages, and starts and stops a sender and a helper.
import type { Command } from 'commander';
import { figure } from '../../records/limits.js';
import { toHex } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import { UsageError } from '../failure.js';
import { FILE_GROUP } from '../table-options.js';
import { report } from '../terminal.js';
import { Children, Stop } from './children.js';
import type { Catalogue, ServedTable } from './contract.js';
import type { DemoFlags } from './flags.js';
import { listenForPages } from './pages.js';
import { findWordNet, readNotice } from './wordnet.js';

/** Without a file, a flag that says how to read one would be silently ignored. */
function refuseFileFlags(command: Command): void {
  const given = command.options.find(
    (option) =>
      option.helpGroupHeading === FILE_GROUP && command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (given) throw new UsageError(`${given.long} needs a file, as in "helix-ot demo words.csv --key word"`);
}

function describe({ file, replica, deck }: Catalogue): string[] {
  const records = ({ count, kind }: ServedTable): string =>
    `${figure(count)} ${count === 1 ? 'record' : 'records'} by ${kind === 'keyed' ? 'key' : 'position'}`;
  const ways = `${replica?.oneServerBytes ? 'one server, ' : ''}two servers or a local copy`;
  const tables = [replica && `${records(replica)} from ${ways}`, deck && `${records(deck)} as decks`];
  const serving = `Serving ${file?.name ?? 'WordNet'}: ${tables.filter(Boolean).join(', and ')}.`;
  return file?.advice ? [serving, file.advice] : [serving];
}

export async function runDemo(file: string | undefined, flags: DemoFlags, command: Command): Promise<void> {
  if (file === undefined) refuseFileFlags(command);
  const source = file === undefined ? { wordNet: findWordNet() } : { file };
  const notice = source.wordNet === undefined ? undefined : await readNotice(source.wordNet);
  const pages = await listenForPages(flags.port);
  const children = new Children();
  try {
    if (notice && !flags.json) process.stderr.write("Building WordNet's tables...\n");
    const [senderProcess, helperProcess] = await Promise.all([children.start('sender'), children.start('helper')]);
    const urls = { sender: senderProcess.url, helper: helperProcess.url };
    const config = { secret: toHex(randomBytes(32)), origins: pages.origins, flags, source, ...urls };
    // The helper starts second, and so it is ready only once it holds its copy of the replica.
    const { catalogue, ...sender } = await senderProcess.serve(config);
    const helper = await helperProcess.serve(config);
    pages.open({ ...catalogue, ...urls, backend: sender.backend }, notice);

    await report(flags.json, { url: pages.url, sender, helper, advice: catalogue.file?.advice }, [
      ...describe(catalogue),
      `  sender  ${sender.url}  process ${sender.pid}, ${sender.backend} back end`,
      `  helper  ${helper.url}  process ${helper.pid}, ${helper.backend} back end`,
      'One operator runs both servers here, so lookups that use both are not private. Ctrl-C stops everything.',
      '',
      `Open ${pages.url}`,
    ]);
    await children.ended;
  } catch (reason) {
    if (!(reason instanceof Stop)) throw reason;
    process.exitCode = reason.status;
  } finally {
    pages.close();
    await children.stop();
  }
}
