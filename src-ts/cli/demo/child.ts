// One of the demo's two servers, as a process. It exits when its parent does.
// Each server needs the other's URL, so this takes a port and reports it before it is sent a config.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { totalmem } from 'node:os';
import { listen, originOf } from '../../server/listen.js';
import { startHelper, startSender } from '../../server.js';
import { fail } from '../failure.js';
import { catalogueOf, fileContents, wordNetContents } from './contents.js';
import type { Catalogue, Server } from './contract.js';
import type { DemoFlags } from './flags.js';
import { trialService } from './trial-service.js';

export interface ChildConfig extends Record<Server, string> {
  secret: string;
  origins: string[];
  flags: DemoFlags;
  source: { file: string } | { wordNet: string };
}

export interface Ready {
  helper: { backend: string };
  sender: { backend: string; catalogue: Catalogue };
}

/** Every load of the page may download a copy, and all come from one address. */
const COPIES_PER_HOUR = 10_000;

// A large deck may take any time to arrive.
const server = createServer({ requestTimeout: 0, keepAliveTimeout: 75_000 }, (_, response) =>
  response.writeHead(404).end(),
);

async function runSender({ secret, origins, flags, source, sender, helper }: ChildConfig): Promise<Ready['sender']> {
  const contents = await ('file' in source ? fileContents(source.file, flags) : wordNetContents(source.wordNet));
  const { backend } = await startSender({
    server,
    secret,
    origins,
    helper,
    tables: contents.tables,
    ...(contents.tables.replica && { copies: ['replica'], copiesPerHour: COPIES_PER_HOUR }),
    oneServer: contents.oneServer ? ['replica'] : [],
    allowance: flags.allowance,
    services: [trialService],
  });
  return { backend, catalogue: catalogueOf(contents, sender) };
}

async function runHelper({ secret, origins, flags, source, sender }: ChildConfig): Promise<Ready['helper']> {
  const { backend } = await startHelper({
    server,
    secret,
    origins,
    follow: flags.replica || 'wordNet' in source ? [sender] : [],
    // The demo's replica never changes, so the helper need seldom ask.
    pollMs: 60_000,
    // A session holds a whole deck, and the file may be of any size.
    maxMemoryBytes: Math.floor(totalmem() / 2),
    sessionIdleMs: flags.sessionIdle,
  });
  return { backend };
}

process.on('disconnect', () => process.exit());
await listen(server);
process.send?.(originOf(server, 'ws'));
const [config]: ChildConfig[] = await once(process, 'message');
await (process.argv[2] === 'sender' ? runSender(config) : runHelper(config)).then(
  (ready) => process.send?.(ready),
  (error) => fail(error, config.flags.json === true),
);
