// The files that a sender serves: it reads them at its start, and again on SIGHUP.
import { stat } from 'node:fs/promises';
import type { Logger } from 'pino';
import type { Table } from '../deck/build/table.js';
import { RELOAD_SETTLE_MS } from '../files/disk.js';
import type { FileOptions } from '../records/file-options.js';
import { checkRemoval, RELOAD_REMEDY } from '../records/removal.js';
import type { Replica } from '../replica/serve/replica.js';
import type { SenderServer } from '../roles/sender.js';
import { OtError } from '../util/errors.js';
import { readMetadata } from './metadata.js';
import { withProgress } from './progress.js';
import { describeTable, loadReplica, loadTable, type TableFlags } from './table-options.js';

export interface TableFile {
  file: string;
  method: 'deck' | 'replica';
}

export interface ReloadFlags extends TableFlags {
  compress?: boolean;
  public?: boolean;
  metadata?: string;
}

/** Differs once a file has been written to or replaced. A pipe has none. */
async function stampOf(file: string): Promise<string | undefined> {
  const stats = await stat(file, { bigint: true }).catch(() => undefined);
  return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : undefined;
}

export class TableFiles {
  readonly #files: Map<string, TableFile>;
  readonly #flags: ReloadFlags;
  readonly #log: Logger;
  readonly #served = new Map<string, Table | Replica>();
  /** Of the file that each table was read from. */
  readonly #stamps = new WeakMap<Table | Replica, string | undefined>();

  constructor(files: Map<string, TableFile>, flags: ReloadFlags, log: Logger) {
    this.#files = files;
    this.#flags = flags;
    this.#log = log;
  }

  /** Each table with its name, in the order of the files. */
  async load(): Promise<[string, Table | Replica][]> {
    for (const [name, file] of this.#files) {
      this.#served.set(name, await withProgress((onProgress) => this.#read(name, file, { onProgress })));
    }
    return [...this.#served];
  }

  /** A file that fails is logged and counted, and leaves its table as it was. */
  async reload(server: SenderServer): Promise<void> {
    for (const [name, file] of this.#files) {
      try {
        const table = await this.#read(name, file, { settleMs: RELOAD_SETTLE_MS });
        server.replace(name, table);
        this.#served.set(name, table);
        this.#log.info({ table: name, ...describeTable(table) }, 'reloaded');
      } catch (error) {
        const reason = (error as Error).message;
        server.refuse(name, error instanceof OtError ? error : new OtError('BAD_TABLE', reason));
        this.#log.error({ table: name, reason }, 'reload failed; the old table is still served');
      }
    }
  }

  async #read(
    name: string,
    { file, method }: TableFile,
    more: Pick<FileOptions, 'onProgress' | 'settleMs'>,
  ): Promise<Table | Replica> {
    const [flags, last] = [this.#flags, this.#served.get(name)];
    const stamp = await stampOf(file);
    // Each build of a deck's table is a new version, which would fail calls by index whenever a secret is rotated.
    if (last && method === 'deck' && stamp && stamp === this.#stamps.get(last)) return last;
    const rules = { compress: flags.compress, public: flags.public };
    const { table, warnings } = await (method === 'deck'
      ? loadTable(file, flags, more)
      : loadReplica(file, flags, { ...more, ...rules, metadata: await readMetadata(flags.metadata) }, last as Replica));
    // A deck's table does not store its keys. A replica compares its own as it is built.
    if (last && method === 'deck') checkRemoval(last.count, table.count, RELOAD_REMEDY);
    for (const reason of warnings) this.#log.warn({ table: name, reason }, 'rows of a file were left out');
    this.#stamps.set(table, stamp);
    return table;
  }
}
