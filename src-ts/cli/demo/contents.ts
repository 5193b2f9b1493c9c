// Builds the tables that the demo serves, and describes them for its pages.
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { deckBytesOf } from '../../deck/format/deck.js';
import { uploadBytesOf } from '../../deck/serve/deal.js';
import { formatOf } from '../../records/read.js';
import { rowLayoutOf } from '../../replica/format/rows.js';
import { type Mode, shareBytes } from '../../replica/format/shape.js';
import { Replica, Table } from '../../server.js';
import { type Advice, type Comparison, compareMethods, type Deck } from '../methods.js';
import { withProgress } from '../progress.js';
import { loadReplica, loadTable, readWithFlags } from '../table-options.js';
import { printWarnings } from '../terminal.js';
import type { Catalogue, Choice, ServedDeck, ServedReplica } from './contract.js';
import type { DemoFlags } from './flags.js';
import { readWordNet } from './wordnet.js';

const SHORTLIST_LENGTH = 5;
/** Beside a replica, a file is also served by decks for comparison, unless a deck would be larger than this. */
const MAX_COMPARED_DECK_BYTES = 2 ** 28;

export interface Contents extends Pick<Catalogue, 'file' | 'shortlist'> {
  tables: { replica?: Replica; deck?: Table };
  /** Whether the sender also answers from the replica alone. */
  oneServer?: boolean;
  /** The bytes of the replica's records, where they are known. */
  replicaRecordBytes?: number;
}

const recordBytesOf = ({ count, padding }: Deck): number =>
  Math.round(count * padding.longestBytes * (1 - padding.share));

export async function wordNetContents(folder: string): Promise<Contents> {
  const { words, senses, shortlist } = await readWordNet(folder);
  const replica = await withProgress((onProgress) => Replica.fromEntries(words, { ignoreCase: true, onProgress }));
  return {
    tables: { replica, deck: await Table.fromRecords(senses) },
    oneServer: true,
    replicaRecordBytes: words.reduce((sum, [, record]) => sum + Buffer.byteLength(record), 0),
    shortlist,
  };
}

/** A pipe can be read only once, so it gets no comparison. */
async function compare(file: string, flags: DemoFlags): Promise<Comparison | undefined> {
  if (!(await stat(file).catch(() => {}))?.isFile()) return undefined;
  const { result } = await withProgress((onProgress) =>
    readWithFlags(flags, (options) => compareMethods(file, { ...options, onProgress })),
  );
  if (result.deckRefusal && !flags.replica) {
    throw Object.assign(result.deckRefusal, { message: `${result.deckRefusal.message}; or try --replica` });
  }
  return result;
}

function adviceFor({ method, reason, alone }: Advice, { replica = false, oneServer }: DemoFlags): string {
  const tryWith = (flag: string, isServed: boolean | undefined): string => (isServed ? '' : ` To try it, add ${flag}.`);
  const both = `With two operators, a ${method} suits this file. ${reason}${tryWith('--replica', replica || method === 'deck')}`;
  if (!alone) return both;
  const [way, change] =
    alone.retrieval === 'one-server'
      ? ['one server', tryWith('--one-server', oneServer)]
      : ['a local copy', tryWith('--replica', replica)];
  return `${both} With one operator, ${way} does. ${alone.reason}${change}`;
}

/** A keyed table does not keep its keys, so it has none to suggest. */
function shortlistOf(deck: Table | undefined): Choice[] {
  if (deck?.kind !== 'indexed') return [];
  const length = Math.min(SHORTLIST_LENGTH, deck.count);
  const positions = Array.from({ length }, (_, i) => Math.floor((i * deck.count) / length));
  return positions.map((query) => ({ label: `Record ${query}`, query }));
}

export async function fileContents(file: string, flags: DemoFlags): Promise<Contents> {
  const comparison = await compare(file, flags);
  const deckIsSmall = comparison?.deck && deckBytesOf(comparison.deck.layout) <= MAX_COMPARED_DECK_BYTES;
  const replica = flags.replica
    ? await withProgress((onProgress) => loadReplica(file, flags, { onProgress }))
    : undefined;
  const deck =
    !replica || deckIsSmall ? await withProgress((onProgress) => loadTable(file, flags, { onProgress })) : undefined;
  printWarnings((replica ?? deck)?.warnings ?? []);
  return {
    file: {
      name: basename(file),
      keyColumn: flags.key,
      hasRows: flags.value === undefined && formatOf(file, flags) !== 'lines',
      advice: comparison && adviceFor(comparison.advice, flags),
    },
    tables: { ...(replica && { replica: replica.table }), ...(deck && { deck: deck.table }) },
    oneServer: flags.oneServer,
    replicaRecordBytes: comparison?.deck && recordBytesOf(comparison.deck),
    shortlist: shortlistOf(deck?.table),
  };
}

function servedReplica(url: string, { kind, count, rows, rowBytes, bytes }: Replica, oneServer = false): ServedReplica {
  const shape = { buckets: rows / 2, bucketBytes: rowBytes };
  const shares = (mode: Mode): number => 2 * shareBytes(shape, mode);
  return {
    url,
    kind,
    count,
    bytes,
    shareBytes: { computational: shares('computational'), unconditional: shares('unconditional') },
    oneServerBytes: oneServer ? rowLayoutOf(shape).requestBytes : undefined,
  };
}

function servedDeck(url: string, table: Table): ServedDeck {
  const { kind, count, layout } = table;
  const upload = (kind: 'helix' | 'priority'): number => uploadBytesOf(layout, { kind, unconditional: true });
  return {
    url,
    kind,
    count,
    recordBytes: recordBytesOf(table),
    deckBytes: deckBytesOf(layout),
    uploadBytes: { helix: upload('helix'), priority: upload('priority') },
  };
}

export function catalogueOf({ tables, oneServer, replicaRecordBytes, ...about }: Contents, sender: string): Catalogue {
  const { replica, deck } = tables;
  return {
    ...about,
    replica: replica && { ...servedReplica(`${sender}/replica`, replica, oneServer), recordBytes: replicaRecordBytes },
    deck: deck && servedDeck(`${sender}/deck`, deck),
  };
}
