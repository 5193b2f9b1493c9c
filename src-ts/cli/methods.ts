// Compares what a file costs as a deck and in each way of reading a replica, and says which suits it.

import { build, type Contents } from '../deck/build/build.js';
import { openFile, recordsOfSaved } from '../deck/build/file.js';
import { TABLE_LIMITS } from '../deck/build/limits.js';
import type { FileOptions, Table } from '../deck/build/table.js';
import { deckBytesOf, MAX_DRAWS } from '../deck/format/deck.js';
import { ByteList } from '../records/byte-list.js';
import type { Records } from '../records/collector.js';
import { isFolder } from '../records/folder.js';
import { checkLength, figure } from '../records/limits.js';
import { REPLICA_LIMITS } from '../replica/build/collect.js';
import { estimateReplica, type ReplicaCost } from '../replica/build/estimate.js';
import { withPages } from '../replica/build/ranges.js';
import { bytesOfShape } from '../replica/format/manifest.js';
import { runBytesOf } from '../replica/format/shelf.js';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { Work } from '../util/work.js';
import { costOf, type Links, type OneServerCost, oneServerCostOf } from './cost.js';
import { formatBytes } from './units.js';

/** Up to this size a deck moves in a few milliseconds, so what it hides is worth its cost. */
const SMALL_DECK_BYTES = 1e6;
/** A copy that is no larger than this many lookups from one server soon pays for itself, and cannot be made to fail. */
const SMALL_COPY_LOOKUPS = 10;

export type Deck = Omit<Table, 'bytes' | 'save'>;

export interface Advice {
  /** For two operators. */
  method: 'deck' | 'replica';
  /** A sentence for people. */
  reason: string;
  /** For one operator, who can only serve a replica. */
  alone?: { retrieval: 'one-server' | 'local-copy'; reason: string };
}

interface ReplicaCosts extends ReplicaCost {
  /** Undefined if the records are too long for one server. */
  oneServer?: OneServerCost;
  /** What a local copy downloads. */
  copyBytes: number;
}

export interface Comparison {
  deck?: Deck;
  /** Why there is no deck, if there is none. */
  deckRefusal?: OtError;
  /** There is none for a saved table with keys, which does not store them. */
  replica?: ReplicaCosts;
  advice: Advice;
}

/** `deckBytes` is what a deck moves between the servers, and is undefined if the records are too large for one. */
function adviseMethod(deckBytes: number | undefined, replica: ReplicaCost | undefined): Advice {
  if (deckBytes === undefined) return { method: 'replica', reason: 'It is too large for a deck.' };
  const deck = `a deck moves ${formatBytes(deckBytes)} for each lookup or session`;
  if (deckBytes <= Math.max(SMALL_DECK_BYTES, replica?.lookup.computational ?? 0)) {
    return {
      method: 'deck',
      reason: `It is small: ${deck}, hides the records' lengths, and needs no public-key assumption.`,
    };
  }
  const lookup = replica ? formatBytes(replica.lookup.computational) : 'kilobytes';
  return { method: 'replica', reason: `A lookup then moves ${lookup}, where ${deck}.` };
}

function adviseAlone({ oneServer, copyBytes }: ReplicaCosts): Advice['alone'] {
  const copy = `a copy is a download of ${formatBytes(copyBytes)}`;
  if (!oneServer) return { retrieval: 'local-copy', reason: `The records are too long for one server, and ${copy}.` };
  const lookup = formatBytes(oneServer.lookup);
  if (copyBytes <= SMALL_COPY_LOOKUPS * oneServer.lookup) {
    return { retrieval: 'local-copy', reason: `Each lookup from one server would move ${lookup}, where ${copy}.` };
  }
  return { retrieval: 'one-server', reason: `A lookup then moves ${lookup}, where ${copy}.` };
}

const advise = (deckBytes: number | undefined, replica: ReplicaCosts | undefined): Advice => ({
  ...adviseMethod(deckBytes, replica),
  alone: replica && adviseAlone(replica),
});

/** A lookup in a table of ranges is two lookups by key. */
function comparedAsRanges({ lookup, oneServer, ...rest }: ReplicaCosts): Comparison {
  const replica = {
    ...rest,
    lookup: { computational: 2 * lookup.computational, unconditional: 2 * lookup.unconditional },
    oneServer: oneServer && { ...oneServer, lookup: 2 * oneServer.lookup },
  };
  const reason = 'Only a replica can hold ranges.';
  return { replica, advice: { method: 'replica', reason, alone: adviseAlone(replica) } };
}

function deckOf({ layout, padding }: Contents): Deck {
  const { form, version, count, rows, rowBytes } = layout;
  return {
    kind: form === 'keyed' ? 'keyed' : 'indexed',
    version: toHex(version),
    count,
    rows,
    rowBytes,
    layout,
    padding,
  };
}

/** The records were read as a replica's, which may be longer than a row holds, and whose long ones are kept apart. */
async function buildDeck(input: Records, work: Work): Promise<Contents> {
  const most = TABLE_LIMITS.recordBytes(input.keys !== undefined);
  for (let i = 0; i < input.records.count; i++)
    checkLength(input.records.at(i).length, most, () => `the record at ${input.describe(i)}`);
  if (!input.records.batches.some(({ long }) => long)) return build(input, work);

  const records = new ByteList();
  for (let i = 0; i < input.records.count; i++) records.push(input.records.at(i));
  const { keys, ignoreCase, keyRule } = input;
  const [describe, originOf] = [input.describe.bind(input), input.originOf.bind(input)];
  return build({ records: records.finish(), keys, ignoreCase, keyRule, describe, originOf }, work);
}

/** Reads the file once, and does no curve work. */
export function compareMethods(file: string, options: FileOptions & { compress?: boolean }): Promise<Comparison> {
  const work = new Work(options);
  async function estimate(records: Records): Promise<ReplicaCosts> {
    const replica = await estimateReplica(records, options.compress ?? false, work);
    return { ...replica, oneServer: oneServerCostOf(replica), copyBytes: bytesOfShape(replica) };
  }
  const compared = (contents: Contents, replica?: ReplicaCosts): Comparison => ({
    deck: deckOf(contents),
    replica,
    advice: advise(deckBytesOf(contents.layout), replica),
  });

  return openFile(file, options, REPLICA_LIMITS, work, async (read) => {
    if ('layout' in read) {
      if (read.layout.form === 'keyed') return compared(read);
      return compared(read, await estimate(await recordsOfSaved(read, REPLICA_LIMITS, work)));
    }
    if (read.points) return comparedAsRanges(await estimate(await withPages(read, work)));
    const replica = await estimate(read);
    if (await isFolder(file)) {
      return { replica, advice: { ...advise(undefined, replica), reason: 'Only a replica is made from a folder.' } };
    }
    try {
      return compared(await buildDeck(read, work), replica);
    } catch (error) {
      if (!(error instanceof OtError && error.code === 'LIMIT')) throw error;
      return {
        deckRefusal: new OtError('LIMIT', `${file}: ${error.message}`),
        replica,
        advice: advise(undefined, replica),
      };
    }
  });
}

const FIGURES = {
  lookup: 'A lookup, at the receiver',
  unconditional: '  in unconditional mode',
  between: '  between the servers',
  download: 'A download before the first',
  memory: "The sender's memory",
  peak: '  at most, during an update',
};

/** A way has no figure where it has no such thing. */
type Column = Partial<Record<keyof typeof FIGURES, number | string>>;

function deckColumn({ layout }: Deck): Column {
  const { computational, unconditional } = costOf(layout, MAX_DRAWS).lookup;
  const atReceiver = (links: Links): number => links.receiverToSender + links.receiverToHelper + links.helperToReceiver;
  return {
    lookup: atReceiver(computational),
    unconditional: atReceiver(unconditional),
    between: computational.senderToHelper,
    memory: layout.rows * layout.rowBytes,
  };
}

const replicaColumns = ({ oneServer, lookup, bytes, copyBytes }: ReplicaCosts): Record<string, Column> => ({
  'one server': oneServer
    ? { lookup: oneServer.lookup, memory: oneServer.memory.steady, peak: oneServer.memory.peak }
    : {},
  'two servers': { lookup: lookup.computational, unconditional: lookup.unconditional, memory: bytes },
  'local copy': { lookup: 'under 1 kB', unconditional: 'under 1 kB', download: copyBytes, memory: bytes },
});

function replicaLines(replica: ReplicaCost | undefined): string[] {
  if (!replica) return ['Replica  a packed table does not store its keys, so give its source file for these figures'];
  const { buckets, bucketBytes, fill, outlier, shelf } = replica;
  const lines = [
    `Replica  ${figure(2 * buckets)} buckets of ${figure(bucketBytes)} bytes, ${Math.round(100 * fill)}% full`,
  ];
  if (shelf) {
    const run = formatBytes(runBytesOf(shelf));
    lines.push(`Shelf    ${formatBytes(bytesOfShape(shelf))} of long records, of which every lookup fetches ${run}`);
  }
  if (!outlier) return lines;
  const place = outlier.file ? JSON.stringify(outlier.file) : outlier.line && `line ${outlier.line}`;
  const where = `at position ${outlier.position}${place ? ` (${place})` : ''}`;
  const others = shelf
    ? 'without the longest 1% of the records a lookup would move under half as much'
    : `99% of the records need buckets of only ${figure(outlier.othersBucketBytes)}`;
  return [
    ...lines,
    `Outlier  the record ${where} inflates every lookup: it has ${figure(outlier.bytes)} bytes, and ${others}`,
  ];
}

export function comparisonLines({ deck, replica, advice }: Comparison): string[] {
  const columns = { ...(replica && replicaColumns(replica)), decks: deck ? deckColumn(deck) : {} };
  const row = (label: string, cells: (number | string | undefined)[]): string =>
    label.padEnd(28) +
    cells.map((cell = '-') => (typeof cell === 'number' ? formatBytes(cell) : cell).padStart(13)).join('');
  const { method, reason, alone } = advice;
  const way = alone?.retrieval === 'one-server' ? 'serve it with --one-server' : 'offer a local copy';
  return [
    row('', Object.keys(columns)),
    ...Object.entries(FIGURES).map(([name, label]) =>
      row(
        label,
        Object.values(columns).map((column) => column[name as keyof Column]),
      ),
    ),
    '',
    ...replicaLines(replica),
    `Advice   with two operators, serve it as a ${method}. ${reason}`,
    ...(alone ? [`         With one, ${way}. ${alone.reason}`] : []),
  ];
}
