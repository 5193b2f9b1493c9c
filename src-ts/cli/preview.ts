// `pack --preview`: the first keys and records of a file, as they were read.
import { recordsOfFile } from '../deck/build/file.js';
import type { Collector, Origin } from '../records/collector.js';
import { MAX_RECORD_BYTES } from '../records/limits.js';
import { Work } from '../util/work.js';
import { readWithFlags, type TableFlags } from './table-options.js';
import { printWarnings, report } from './terminal.js';

type Shown = Origin & { key?: string; record: string };

const SHOWN_RECORDS = 10;
const SHOWN_CHARACTERS = 200;
/** The read goes on this far, for the sake of its warnings, and then stops so that a huge file takes no longer. */
const READ_RECORDS = 10_000;

const clipped = (text: string): string =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}...` : text;

/** Text is put in quotes, so that space around it can be seen. */
function lineOf({ position, line, key, record }: Shown): string {
  const place = (line ? `line ${line}` : '').padEnd(10);
  const name = key === undefined ? position : clipped(JSON.stringify(key));
  return `${place} ${name} -> ${clipped(/^\{.*\}$/.test(record) ? record : JSON.stringify(record))}`;
}

export async function preview(file: string, flags: TableFlags & { json?: boolean }): Promise<void> {
  const shown: Shown[] = [];
  const enough = new Error('the preview has read enough');
  function check(collected: Collector): void {
    const last = collected.records.count - 1;
    if (last === READ_RECORDS) throw enough;
    if (last >= SHOWN_RECORDS) return;
    const [key, record] = [collected.keys, collected.records].map(
      (list) => list && Buffer.from(list.at(last)).toString(),
    );
    shown.push({ ...collected.originOf(last), key, record: record as string });
  }

  try {
    const { warnings } = await readWithFlags(flags, (options) =>
      recordsOfFile(file, options, { recordBytes: () => MAX_RECORD_BYTES, check }, new Work({})).catch((error) => {
        if (error !== enough) throw error;
      }),
    );
    if (!flags.json) printWarnings(warnings);
    await report(flags.json, { preview: shown, warnings }, shown.map(lineOf));
  } catch (error) {
    // What was read before a refusal often shows its cause.
    if (shown.length > 0 && !flags.json) await report(false, {}, shown.map(lineOf));
    throw error;
  }
}
