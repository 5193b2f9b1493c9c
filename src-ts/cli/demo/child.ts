// One of the demo's two servers, as a process. Its parent sends it a config, and it exits when the parent does.
import { totalmem } from 'node:os';
import { basename } from 'node:path';
import { type Server, startHelper, startSender, type Table } from '../../server/index.js';
import { fail } from '../failure.js';
import { withProgress } from '../progress.js';
import { loadTable } from '../table-options.js';
import { printWarnings } from '../terminal.js';
import type { Catalogue, ServedTable } from './contract.js';
import type { DemoFlags } from './flags.js';
import { trialService } from './trial-service.js';
import { buildWordNet } from './wordnet.js';

interface Common {
  secret: string;
  origins: string[];
  flags: DemoFlags;
}

type SenderConfig = Common & { role: 'sender'; helper: string; source: { file: string } | { wordNet: string } };

export type ChildConfig = SenderConfig | (Common & { role: 'helper' });

export interface Ready {
  helper: Pick<Server, 'url' | 'backend'>;
  sender: Ready['helper'] & { catalogue: Catalogue };
}

type Contents = Pick<Catalogue, 'file' | 'shortlist'> & { tables: Table[] };

const SHORTLIST_LENGTH = 5;

async function readContents(file: string, flags: DemoFlags): Promise<Contents> {
  const { table, warnings } = await withProgress((onProgress) => loadTable(file, flags, { onProgress }));
  printWarnings(warnings);
  // A keyed table does not keep its keys, so it has none to suggest.
  const length = table.kind === 'indexed' ? Math.min(SHORTLIST_LENGTH, table.count) : 0;
  const positions = Array.from({ length }, (_, i) => Math.floor((i * table.count) / length));
  return {
    file: { name: basename(file), keyColumn: flags.key },
    tables: [table],
    shortlist: positions.map((query) => ({ label: `Record ${query}`, query })),
  };
}

function served(sender: Server, { kind, count, rows, rowBytes, padding }: Table): ServedTable {
  const recordBytes = Math.round(count * padding.longestBytes * (1 - padding.share));
  return { url: `${sender.url}/${kind}`, count, rows, rowBytes, recordBytes };
}

async function sender({ secret, origins, flags, helper, source }: SenderConfig): Promise<Ready['sender']> {
  const { tables, ...about }: Contents =
    'file' in source ? await readContents(source.file, flags) : await buildWordNet(source.wordNet);
  const server = await startSender({
    secret,
    origins,
    helper,
    tables: Object.fromEntries(tables.map((table) => [table.kind, table])),
    allowance: flags.allowance,
    services: [trialService],
  });
  const catalogue: Catalogue = about;
  for (const table of tables) catalogue[table.kind] = served(server, table);
  return { url: server.url, backend: server.backend, catalogue };
}

async function helper({ secret, origins, flags }: Common): Promise<Ready['helper']> {
  // A session holds a whole deck, and the file may be of any size.
  const maxMemoryBytes = Math.floor(totalmem() / 2);
  const { url, backend } = await startHelper({ secret, origins, maxMemoryBytes, sessionIdleMs: flags.sessionIdle });
  return { url, backend };
}

process.on('disconnect', () => process.exit());
process.once('message', (config: ChildConfig) => {
  (config.role === 'sender' ? sender(config) : helper(config)).then(
    (ready) => process.send?.(ready),
    (error) => fail(error, config.flags.json === true),
  );
});
