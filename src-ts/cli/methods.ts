// Compares what a file costs as a deck and as a replica, and says which suits it.

import { build, type Contents } from '../deck/build/build.js';
import { openFile, recordsOfSaved } from '../deck/build/file.js';
import { TABLE_LIMITS } from '../deck/build/limits.js';
import type { FileOptions, Table } from '../deck/build/table.js';
import { deckBytesOf, MAX_DRAWS } from '../deck/format/deck.js';
import type { Records } from '../records/collector.js';
import { checkLength, figure } from '../records/limits.js';
import { REPLICA_LIMITS } from '../replica/build/collect.js';
import { estimateReplica, type ReplicaCost } from '../replica/build/estimate.js';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { Work } from '../util/work.js';
import { costOf } from './cost.js';
import { formatBytes } from './units.js';

/** Up to this size a deck moves in a few milliseconds, so what it hides is worth its cost. */
const SMALL_DECK_BYTES = 1e6;

export type Deck = Omit<Table, 'bytes' | 'save'>;

export interface Advice {
  method: 'deck' | 'replica';
  /** A sentence for people. */
  reason: string;
}

export interface Comparison {
  deck?: Deck;
  /** Why there is no deck, if there is none. */
  deckRefusal?: OtError;
  /** There is none for a saved table with keys, which does not store them. */
  replica?: ReplicaCost;
  advice: Advice;
}

/** `deckBytes` is what a deck moves between the servers, and is undefined if the records are too large for one. */
export function adviseMethod(deckBytes: number | undefined, replica: ReplicaCost | undefined): Advice {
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

/** The records were read under a replica's limits, which allow a slightly longer record than a row holds. */
async function buildDeck(input: Records, work: Work): Promise<Contents> {
  const most = TABLE_LIMITS.recordBytes(input.keys !== undefined);
  for (let i = 0; i < input.records.count; i++)
    checkLength(input.records.at(i).length, most, () => `the record at ${input.describe(i)}`);
  return build(input, work);
}

/** Reads the file once, and does no curve work. */
export function compareMethods(file: string, options: FileOptions & { compress?: boolean }): Promise<Comparison> {
  const work = new Work(options);
  const estimate = (records: Records) => estimateReplica(records, options.compress ?? false, work);
  const compared = (contents: Contents, replica?: ReplicaCost): Comparison => ({
    deck: deckOf(contents),
    replica,
    advice: adviseMethod(deckBytesOf(contents.layout), replica),
  });

  return openFile(file, options, REPLICA_LIMITS, work, async (read) => {
    if ('layout' in read) {
      if (read.layout.form === 'keyed') return compared(read);
      return compared(read, await estimate(await recordsOfSaved(read, REPLICA_LIMITS, work)));
    }
    const replica = await estimate(read);
    try {
      return compared(await buildDeck(read, work), replica);
    } catch (error) {
      if (!(error instanceof OtError && error.code === 'LIMIT')) throw error;
      return {
        deckRefusal: new OtError('LIMIT', `${file}: ${error.message}`),
        replica,
        advice: adviseMethod(undefined, replica),
      };
    }
  });
}

function deckColumn({ layout }: Deck): number[] {
  const { lookup } = costOf(layout, MAX_DRAWS);
  const atReceiver = [lookup.computational, lookup.unconditional].map(
    (links) => links.receiverToSender + links.receiverToHelper + links.helperToReceiver,
  );
  return [lookup.computational.senderToHelper, ...atReceiver, layout.rows * layout.rowBytes];
}

function replicaLines(replica: ReplicaCost | undefined): string[] {
  if (!replica) return ['Replica  a packed table does not store its keys, so give its source file for these figures'];
  const { buckets, bucketBytes, fill, outlier } = replica;
  const lines = [
    `Replica  ${figure(2 * buckets)} buckets of ${figure(bucketBytes)} bytes, ${Math.round(100 * fill)}% full, at each server`,
  ];
  if (!outlier) return lines;
  const where = `at position ${outlier.position}${outlier.line ? ` (line ${outlier.line})` : ''}`;
  const others = `99% of the records need buckets of only ${figure(outlier.othersBucketBytes)}`;
  return [
    ...lines,
    `Outlier  the record ${where} inflates every lookup: it has ${figure(outlier.bytes)} bytes, and ${others}`,
  ];
}

export function comparisonLines({ deck, replica, advice }: Comparison): string[] {
  const columns = [
    deck && deckColumn(deck),
    replica && [0, replica.lookup.computational, replica.lookup.unconditional, replica.bytes],
  ];
  const row = (label: string, cells: string[]): string =>
    label.padEnd(35) + cells.map((cell) => cell.padStart(15)).join('');
  const labels = ['  between the servers', '  at the receiver', '  at the receiver, unconditional', 'The sender holds'];
  return [
    row('One lookup moves', ['as a deck', 'as a replica']),
    ...labels.map((label, i) =>
      row(
        label,
        columns.map((column) => (column ? formatBytes(column[i]) : '-')),
      ),
    ),
    '',
    ...replicaLines(replica),
    `Advice   serve it as a ${advice.method}. ${advice.reason}`,
  ];
}
