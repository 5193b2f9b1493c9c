// `pack --preview`: the first and last keys and records of a file, as they were read.
import { recordsOfFile } from '../deck/build/file.js';
import { rangeOfKey, textOfPoint } from '../lookup/points.js';
import type { Limits, Origin, Records } from '../records/collector.js';
import { figure } from '../records/limits.js';
import { REPLICA_LIMITS } from '../replica/build/collect.js';
import { Work } from '../util/work.js';
import { withProgress } from './progress.js';
import { readWithFlags, type TableFlags } from './table-options.js';
import { printWarnings, report } from './terminal.js';

type Shown = Origin & { key?: string; record: string };

const SHOWN_RECORDS = 10;
const SHOWN_CHARACTERS = 200;

const clipped = (text: string): string =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}...` : text;

/** Text is put in quotes, so that space around it can be seen. */
function lineOf({ position, line, key, record }: Shown): string {
  const place = (line ? `line ${line}` : '').padEnd(10);
  const name = key === undefined ? position : clipped(JSON.stringify(key));
  return `${place} ${name} -> ${clipped(/^\{.*\}$/.test(record) ? record : JSON.stringify(record))}`;
}

function shownAt(read: Records, index: number): Shown {
  const [key, record] = [read.keys, read.records].map((list) => list && Buffer.from(list.at(index)).toString());
  const { points } = read;
  const ends = points && rangeOfKey(key as string).map((point) => textOfPoint(point, points));
  return { ...read.originOf(index), key: ends?.join('-') ?? key, record: record as string };
}

export async function preview(file: string, flags: TableFlags & { json?: boolean }): Promise<void> {
  // What was read before a refusal often shows its cause.
  const beforeRefusal: Shown[] = [];
  const limits: Limits = {
    ...REPLICA_LIMITS,
    check(collected) {
      REPLICA_LIMITS.check?.(collected);
      const index = collected.records.count - 1;
      if (index < SHOWN_RECORDS) beforeRefusal[index] = shownAt(collected, index);
    },
  };
  const { result: read, warnings } = await withProgress((onProgress) =>
    readWithFlags(flags, (options) => recordsOfFile(file, options, limits, new Work({ onProgress }))),
  ).catch(async (error) => {
    if (beforeRefusal.length > 0 && !flags.json) await report(false, {}, beforeRefusal.map(lineOf));
    throw error;
  });

  const { count } = read.records;
  const shownFrom = (start: number) =>
    Array.from({ length: Math.min(SHOWN_RECORDS, count - start) }, (_, i) => shownAt(read, start + i));
  const first = shownFrom(0);
  const last = shownFrom(Math.max(first.length, count - SHOWN_RECORDS));
  const between = count - first.length - last.length;
  if (!flags.json) printWarnings(warnings);
  await report(flags.json, { preview: first, last, count, warnings }, [
    ...first.map(lineOf),
    ...(between > 0 ? [`... ${figure(between)} more`] : []),
    ...last.map(lineOf),
  ]);
}
