// The receiver. Every deck gets links of its own, so that a session being prepared stays off a lookup's tape.
import { type CallOptions, type ConnectOptions, connect, type Lookups, type Progress, text } from 'helix-ot';
import type { Query } from '../../src-ts/cli/demo/contract.js';
import { expose } from '../common/rpc.js';
import { type Lease, Sessions } from './sessions.js';
import { Tape, type Trace } from './tape.js';

export type Security = NonNullable<ConnectOptions<string>['security']>;

export interface Target {
  sender: string;
  helper: string;
}

export interface Arrival {
  rank: number;
  /** Undefined for a key that has none. */
  record: string | undefined;
  /** Since the lookup began. */
  ms: number;
}

export interface Outcome {
  arrivals: Arrival[];
  trace: Trace;
  /** If a session served: how it was prepared, and the lookups that it has left. */
  session?: { trace: Trace; remaining: number };
}

export interface DeckOrder extends Target {
  security: Security;
  queries: Query[];
  /** Priority OT, even for a list of one. */
  ranked: boolean;
}

type TapedLease = Lease & { tape: Tape; trace: Trace };

const PROGRESS_MS = 50;

async function open({ sender, helper }: Target, security: Security) {
  const tape = new Tape();
  return { tape, receiver: await connect({ sender, helper, security, decode: text, onMessage: tape.onMessage }) };
}

async function openSession(target: Target): Promise<TapedLease> {
  const { tape, receiver } = await open(target, 'computational');
  try {
    const [session, trace] = await tape.record(() => receiver.session());
    return { session, lookups: session.remaining, tape, trace, close: () => receiver.close() };
  } catch (error) {
    receiver.close();
    throw error;
  }
}

async function fetchAll(
  source: Lookups<string>,
  queries: Query[],
  ranked: boolean,
  options?: CallOptions,
): Promise<Arrival[]> {
  const start = performance.now();
  const arrival = (record: string | undefined, rank: number): Arrival => ({
    rank,
    record,
    ms: performance.now() - start,
  });
  if (queries.every((query) => typeof query === 'string'))
    return (await source.lookupMany(queries, options)).map(arrival);
  const positions = queries as number[];
  if (!ranked) return [arrival(await source.get(positions[0], options), 0)];
  const arrivals: Arrival[] = [];
  for await (const { record, rank } of source.stream(positions, options)) arrivals.push(arrival(record, rank));
  return arrivals;
}

function throttled(notify: (progress: Progress) => void): (progress: Progress) => void {
  let due = 0;
  return (progress) => {
    if (performance.now() < due) return;
    due = performance.now() + PROGRESS_MS;
    notify(progress);
  };
}

let sessions: Sessions<TapedLease> | undefined;

const methods = {
  /** With no query, this only gets a session ready. */
  async throughSession({ query, ...target }: Target & { query?: Query }): Promise<Outcome> {
    sessions ??= new Sessions(() => openSession(target));
    return sessions.use(async ({ session, tape, trace: preparation }) => {
      const [arrivals, trace] = await tape.record(async () =>
        query === undefined ? [] : fetchAll(session, [query], false),
      );
      return { arrivals, trace, session: { trace: preparation, remaining: session.remaining } };
    });
  },

  async throughDeck(order: DeckOrder, notify: (progress: Progress) => void): Promise<Outcome> {
    const { tape, receiver } = await open(order, order.security);
    const [arrivals, trace] = await tape
      .record(() => fetchAll(receiver, order.queries, order.ranked, { onProgress: throttled(notify) }))
      .finally(() => receiver.close());
    return { arrivals, trace };
  },
};

export type LookupMethods = typeof methods;

expose(methods);
