// Lays records out in rows of one size.

import { loadTableKernels } from '../../kernels/generated/table.js';
import { type ByteList, itemOf } from '../../records/byte-list.js';
import type { Records } from '../../records/collector.js';
import { figure } from '../../records/limits.js';
import { viewOf } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { Work } from '../../util/work.js';
import { LENGTH_BYTES, overheadOf, rowsFor, SALT_BYTES, type TableLayout, VERSION_BYTES } from '../format/layout.js';
import { KeyedRows } from './keyed-rows.js';
import { checkShapeOf, formOf } from './limits.js';
import { measurePadding, type Padding } from './padding.js';

/** Everything that a `Table` holds, and that its saved file stores. */
export interface Contents {
  layout: TableLayout;
  bytes: Uint8Array;
  padding: Padding;
}

export function newLayout(form: TableLayout['form'], count: number, rowBytes: number, ignoreCase = false): TableLayout {
  const [version, salt] = [randomBytes(VERSION_BYTES), new Uint8Array(SALT_BYTES)];
  return { form, version, salt, ignoreCase, count, rows: rowsFor(form, count), rowBytes };
}

export function allocateRows({ rows, rowBytes }: TableLayout): Uint8Array {
  try {
    return new Uint8Array(rows * rowBytes);
  } catch (cause) {
    throw new OtError('LIMIT', `there is no memory for a table of ${figure(rows * rowBytes)} bytes`, undefined, {
      cause,
    });
  }
}

async function frameRecords(table: Uint8Array, records: ByteList, rowBytes: number, work: Work): Promise<void> {
  const view = viewOf(table);
  let row = 0;
  for (const batch of records.batches) {
    for (let i = 0; i < batch.ends.length; i++, row++) {
      const record = itemOf(batch, i);
      view.setUint32(row * rowBytes, record.length, true);
      table.set(record, row * rowBytes + LENGTH_BYTES);
    }
    await work.step('fill', row, records.count);
  }
}

export async function build(input: Records, work: Work): Promise<Contents> {
  const { keys, records } = input;
  const form = formOf(keys !== undefined);
  const overhead = overheadOf(form);
  const { longestIndex, ...padding } = await measurePadding(input, overhead, work);
  checkShapeOf(input, { index: longestIndex, bytes: padding.longestBytes });

  const layout = newLayout(form, records.count, overhead + padding.longestBytes, input.ignoreCase);
  const bytes = allocateRows(layout);
  if (keys) await new KeyedRows(await loadTableKernels(), { keys, records }, layout, work).fill(bytes);
  else await frameRecords(bytes, records, layout.rowBytes, work);
  return { layout, bytes, padding };
}
