// From a draft to rows.

import { loadTableKernels } from '../../../kernels/generated/table.js';
import { viewOf } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { randomBytes } from '../../../util/random.js';
import { type ByteList, itemOf } from './byte-list.js';
import type { Draft } from './draft.js';
import { type Settled, settleDuplicates } from './duplicates.js';
import { KeyedRows } from './keyed-rows.js';
import { LENGTH_BYTES, overheadOf, rowsFor, SALT_BYTES, type TableLayout, VERSION_BYTES } from './layout.js';
import { figure } from './limits.js';
import type { Pacer } from './pacer.js';
import { measurePadding, type Padding } from './padding.js';

/** All that a table is. */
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

async function frameRecords(table: Uint8Array, records: ByteList, rowBytes: number, pacer: Pacer): Promise<void> {
  const view = viewOf(table);
  let row = 0;
  for (const batch of records.batches) {
    for (let i = 0; i < batch.ends.length; i++, row++) {
      const record = itemOf(batch, i);
      view.setUint32(row * rowBytes, record.length, true);
      table.set(record, row * rowBytes + LENGTH_BYTES);
    }
    await pacer.step('fill', row, records.count);
  }
}

export async function build(draft: Draft, pacer: Pacer): Promise<Contents> {
  draft.keys.finish();
  draft.records.finish();
  const kernels = draft.form === 'keyed' ? await loadTableKernels() : undefined;
  const entries: Settled = kernels ? await settleDuplicates(kernels, draft, pacer) : draft;
  const { records, positions } = entries;

  const overhead = overheadOf(draft.form);
  const originOf = (index: number) => draft.originOf(positions?.[index] ?? index);
  const { longest, ...padding } = await measurePadding(records, overhead, originOf, pacer);
  draft.checkShape(records.count, { position: longest.position, bytes: padding.longestBytes });

  const layout = newLayout(draft.form, records.count, overhead + padding.longestBytes, draft.options.ignoreCase);
  const bytes = allocateRows(layout);
  if (kernels) await new KeyedRows(kernels, entries, layout, pacer).fill(bytes);
  else await frameRecords(bytes, records, layout.rowBytes, pacer);
  return { layout, bytes, padding };
}
