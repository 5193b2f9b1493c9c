// What every retrieval that scans a table shares in one server.
import type { ServiceContext } from '../../server/service.js';
import type { Budget } from '../../util/budget.js';
import { type Recorded, recorderOf } from './monitor.js';
import { Scanner } from './scanner.js';

export interface Scans {
  /** For requests and their answers. */
  memory: Budget;
  recorded: Recorded;
  /** It starts on first use, so that a server of decks alone has no threads for it. */
  scanner(): Promise<Scanner>;
  close(): Promise<void>;
}

export function scansOf(context: ServiceContext, memory: Budget, threads: number): Scans {
  const { backend, metrics } = context;
  let starting: Promise<Scanner> | undefined;
  let started: Scanner | undefined;
  metrics.gauge('waiting_lookups', 'Lookups that wait for a scan.', () => started?.waiting ?? 0);
  const scanSeconds = metrics.seconds('scan_seconds', 'Time of one pass over a replica.');
  async function start(): Promise<Scanner> {
    started = await Scanner.start({ backend, threads, onPass: (_, ms) => scanSeconds.observe(ms / 1000) });
    return started;
  }
  return {
    memory: memory.part(memory.limit, 'answers', memory.limit / 2),
    recorded: recorderOf(context, 'fetch'),
    scanner() {
      starting ??= start();
      return starting;
    },
    close: async () => (await starting?.catch(() => undefined))?.close(),
  };
}
