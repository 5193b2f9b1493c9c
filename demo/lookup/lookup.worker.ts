// The receiver. Each tab has links of its own for each mode, so that its tape holds no other tab's messages.
import { type CallOptions, connect, type Lookups, type Progress, type Receiver, type Session, text } from 'helix-ot';
import type { Query } from '../../src-ts/cli/demo/contract.js';
import { persist } from '../common/persist.js';
import { type Context, expose } from '../common/rpc.js';
import { isRetrieval, type Retrieval } from './retrievals.js';
import { type Run, Tape } from './tape.js';

export type Security = 'computational' | 'unconditional';

/** `deck` is a lookup with a deck of its own, where unconditional mode rules a session out. */
export type Method = Retrieval | 'session' | 'deck' | 'helix' | 'priority';

export interface Route {
  sender: string;
  helper: string;
  method: Method;
  security: Security;
}

export interface Arrival {
  /** Undefined for a key that has none. */
  record: string | undefined;
  /** Since the lookup began. */
  ms: number;
}

/** What opening a local copy took. */
export interface Download {
  bytes: number;
  ms: number;
}

export interface Outcome {
  /** In the order of the queries. */
  arrivals: Arrival[];
  runs: Run[];
  /** Whether the sender dealt a deck while this lookup waited. */
  dealt: boolean;
  /** The lookups that the session has left, if one served. */
  remaining?: number;
  /** If a local copy served. */
  download?: Download;
}

const PROGRESS_MS = 50;

/** Keeps a receiver open, and a session too if the method has one. Callers share whichever is being opened. */
class Client {
  readonly tape = new Tape();
  /** Hears of a session's or a download's progress, whichever call began to open it. */
  onProgress: CallOptions['onProgress'];
  session: Session<string> | undefined;
  download: Download | undefined;

  readonly #route: Route;
  #receiver: Receiver<string> | undefined;
  #opening: Promise<Lookups<string>> | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(route: Route) {
    this.#route = route;
  }

  source(): Promise<Lookups<string>> {
    this.#opening ??= this.#open().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  /** Runs lookups one at a time, so that no answer to an earlier one lands on a later one's tape. */
  inTurn<T>(lookUp: () => Promise<T>): Promise<T> {
    const turn = this.#lastTurn.then(lookUp);
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  async close(): Promise<void> {
    await this.#opening?.catch(() => {});
    this.#receiver?.close();
  }

  async #open(): Promise<Lookups<string>> {
    const onProgress = (progress: Progress): void => this.onProgress?.(progress);
    this.#receiver ??= await this.#connect(onProgress);
    if (this.#route.method !== 'session') return this.#receiver;
    if (!this.session?.remaining) this.session = await this.#receiver.session({ onProgress });
    return this.session;
  }

  async #connect(onProgress: CallOptions['onProgress']): Promise<Receiver<string>> {
    const { method, helper, ...route } = this.#route;
    const options = { ...route, decode: text, onMessage: this.tape.onMessage };
    if (method === 'one-server') return connect({ ...options, oneServer: true });
    if (method !== 'local-copy') return connect({ ...options, helper });
    const [start, before] = [performance.now(), this.tape.bytesEver];
    const receiver = await connect({ ...options, localCopy: true, onProgress });
    this.download = { bytes: this.tape.bytesEver - before, ms: performance.now() - start };
    return receiver;
  }
}

const clients = new Map<string, Client>();

/** A local copy is the same in both modes, and is downloaded once. */
const keyOf = ({ method, security }: Route): string => (method === 'local-copy' ? method : `${method} ${security}`);

function clientFor(route: Route): Client {
  const client = clients.get(keyOf(route)) ?? new Client(route);
  clients.set(keyOf(route), client);
  return client;
}

/** A cancelled lookup in a replica or a session is small, and runs to its end. A deck is stopped by closing its links. */
function abandon(route: Route): void {
  if (isRetrieval(route.method) || route.method === 'session') return;
  clients.get(keyOf(route))?.close();
  clients.delete(keyOf(route));
}

async function* recordsOf(
  source: Lookups<string>,
  method: Method,
  queries: Query[],
  options: CallOptions,
): AsyncIterable<string | undefined> {
  if (queries.every((query) => typeof query === 'string')) yield* await source.lookupMany(queries, options);
  else if (method !== 'priority') yield await source.get(queries[0] as number, options);
  else for await (const { record } of source.stream(queries as number[], options)) yield record;
}

/** A new phase always gets through, since the lookup may stall in it. */
function throttled(notify: (progress: Progress) => void): (progress: Progress) => void {
  let [phase, due] = ['', 0];
  return (progress) => {
    if (progress.phase === phase && performance.now() < due) return;
    [phase, due] = [progress.phase, performance.now() + PROGRESS_MS];
    notify(progress);
  };
}

const methods = {
  /** Opens the links, and any session or copy, ahead of a lookup. Resolves with the lookups that a session has left. */
  async prepare(route: Route, { signal }: Context): Promise<{ remaining?: number }> {
    const client = clientFor(route);
    await persist(signal, () => client.source());
    return { remaining: client.session?.remaining };
  },

  async lookUp({ route, queries }: { route: Route; queries: Query[] }, context: Context<Progress>): Promise<Outcome> {
    const [client, start, { signal }] = [clientFor(route), performance.now(), context];
    const [lastSession, onProgress] = [client.session, throttled(context.notify)];
    signal.addEventListener('abort', () => abandon(route));

    async function attempt(): Promise<Arrival[]> {
      const source = await client.source();
      signal.throwIfAborted();
      const arrivals: Arrival[] = [];
      for await (const record of recordsOf(source, route.method, queries, { onProgress })) {
        arrivals.push({ record, ms: performance.now() - start });
      }
      return arrivals;
    }

    return client.inTurn(async () => {
      signal.throwIfAborted();
      client.onProgress = onProgress;
      client.tape.clear();
      const arrivals = await persist(signal, attempt);
      const { session, download, tape } = client;
      const dealt = session ? session !== lastSession : !isRetrieval(route.method);
      return { arrivals, dealt, download, remaining: session?.remaining, runs: await tape.runs() };
    });
  },
};

export type LookupMethods = typeof methods;

expose(methods);
