import { equalVartime, toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { withinLimits } from '../deck/format.js';
import { overheadOf, rowsFor } from '../deck/table/layout.js';
import type { ConnectOptions, TableInfo } from '../types.js';
import type { Message } from '../wire.js';

export const replaced = (): OtError =>
  new OtError('TABLE_CHANGED', 'the table was replaced, and info now describes the new one', 'sender');

function checkTable({ form, count, rows, rowBytes, allowance }: Message<'table'>): void {
  if (!withinLimits({ rows, rowBytes, allowance })) {
    throw new OtError(
      'LIMIT',
      `a table of ${rows} rows of ${rowBytes} bytes is outside this receiver's limits`,
      'sender',
    );
  }
  if (rows !== rowsFor(form, count) || rowBytes < overheadOf(form)) {
    throw new OtError('BAD_MESSAGE', 'the sender announced a table whose sizes disagree', 'sender');
  }
}

/** What a receiver knows of the sender's table, which may be replaced at any time. */
export class KnownTable {
  /** The last that was announced. */
  latest!: Message<'table'>;
  /** Indices have changed their meaning, and no caller has been told. */
  untold = false;
  readonly #expected: ConnectOptions<unknown>['expect'];

  constructor(expected: ConnectOptions<unknown>['expect']) {
    this.#expected = expected;
  }

  get info(): TableInfo {
    const { name, version, form, count, rows, rowBytes, allowance, ignoreCase } = this.latest;
    const kind = form === 'keyed' ? form : 'indexed';
    return { name, version: toHex(version), kind, count, rows, rowBytes, allowance, ignoreCase };
  }

  adopt = (table: Message<'table'>): void => {
    checkTable(table);
    this.untold ||= table.form !== 'keyed' && !equalVartime(table.version, (this.latest ?? table).version);
    this.latest = table;
  };

  /** The table for a new call, or throws `TABLE_CHANGED` if it is not the one that the caller has in mind. */
  forCall(): Message<'table'> {
    if (this.untold) {
      this.untold = false;
      throw replaced();
    }
    const { version, count } = this.#expected ?? {};
    if (version !== undefined && version.toLowerCase() !== toHex(this.latest.version)) {
      throw new OtError('TABLE_CHANGED', 'the table is not the version that was expected', 'sender');
    }
    if (count !== undefined && count !== this.latest.count) {
      throw new OtError('TABLE_CHANGED', `the table has ${this.latest.count} records, not ${count}`, 'sender');
    }
    return this.latest;
  }
}
