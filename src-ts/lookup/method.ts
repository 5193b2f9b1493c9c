// What the receiver's calls stand on. Decks and replicas each provide it.
import type { ReceiverKernels } from '../kernels/generated/receiver.js';
import type { Link } from '../rpc/link.js';
import type { Remote } from '../rpc/remote.js';
import { OtError } from '../util/errors.js';
import type { Scope } from '../util/scope.js';
import type { Semaphore } from '../util/semaphore.js';
import type { BatchOptions, CallOptions, ConnectOptions, RetrievalKind, SessionOptions, TableInfo } from './types.js';
import type { Message } from './wire.js';

/** What one call wants: keys or indices, which have been checked. */
export type Query = ({ keys: readonly (string | Uint8Array)[] } | { keys?: undefined; indices: Uint32Array }) & {
  /** How many keys or indices there are. */
  count: number;
  /** The same with fillers. */
  padded: number;
  /** Whether the caller asked for one index, so that the number needs no hiding. */
  single: boolean;
};

/** The records of one call, in the order asked. */
export interface Answer {
  /** Waits until `count` records can be read, and gives how many can. With `Infinity` it waits for the fillers too. */
  arrival(count: number): Promise<number>;
  /** A copy, or undefined for an absent key. */
  record(rank: number): Uint8Array | undefined;
  /** Wipes the records, which may have to wait for fillers, and then calls `closed`. */
  close(closed?: () => void): void;
}

/** Where lookups get their records: a table, or a session of one. */
export interface RecordSource {
  readonly info: TableInfo;
  /** Throws if the call cannot be made, before anything is sent or counted. */
  check(query: Query, options: BatchOptions): unknown;
  fetch(query: Query, options: BatchOptions): Promise<Answer>;
}

export interface Method extends RecordSource {
  /** Settles on a version, where the sender's announcement alone does not. */
  prepare?(scope: Scope, onProgress: CallOptions['onProgress']): Promise<unknown>;
  /** Takes a server's later announcements. */
  hear?(link: Link<Message>, message: Message): void;
  /** A source for the session's lookups, which it need not count. The scope is the session's. */
  session(scope: Scope, options: SessionOptions): Promise<RecordSource & { lookups: number }>;
}

export type Settings<T = unknown> = ConnectOptions<T> & { timeoutMs: number };

/** One receiver's links and settings. */
export interface Connection {
  settings: Settings;
  kernels: ReceiverKernels;
  /** Ends when the receiver is closed. */
  scope: Scope;
  retrieval: RetrievalKind;
  sender: Remote<Message>;
  /** The sender again, where the retrieval has no helper. */
  helper: Remote<Message>;
  /** Keeps the calls that are open at the sender within its limit for a link. */
  senderCalls: Semaphore;
  /** A balancer hashes this, so that the receiver's link and the sender's requests reach the same helper. */
  route: Uint8Array;
  unconditional: boolean;
  token(scope: Scope): Promise<string>;
  /** Takes the sender's announcement of what it now serves. */
  adopt(link: Link<Message>, announcement: Message<'table' | 'replica'>): Promise<void>;
}

export class TableReplaced extends OtError {
  constructor() {
    super('TABLE_CHANGED', 'the table was replaced, and info now describes the new one', 'sender');
  }
}

/** The table is not one that the application will take, so trying again is of no use. */
export const unexpected = (fault: string): OtError =>
  new OtError('TABLE_CHANGED', `the table ${fault}`, 'sender', { retryable: false });

export const wrongVersion = (): OtError => unexpected('is not served in the version that was expected');

/** @throws {@link OtError} `TABLE_CHANGED` if the table is not the one that the application pinned. */
export function checkExpected({ expect }: Settings, info: TableInfo): void {
  const { version = info.version, count = info.count, method = info.method, maxAgeMs = Infinity } = expect ?? {};
  if (method !== info.method) throw unexpected(`is served as a ${info.method}, not a ${method}`);
  if (version.toLowerCase() !== info.version) throw wrongVersion();
  if (count !== info.count) throw unexpected(`has ${info.count} records, not ${count}`);
  const ageMs = Date.now() - Number(info.publishedAt);
  if (ageMs > maxAgeMs) throw unexpected(`was published ${ageMs} ms ago, and maxAgeMs allows ${maxAgeMs}`);
}

/**
 * Waits until the sender has room for one more of this receiver's calls, and gives the function that ends the turn.
 * If the calls ahead find a server silent, this one fails with them, and does not wait out a timeout of its own.
 */
export async function takeTurn({ sender, helper, senderCalls }: Connection, scope: Scope): Promise<() => void> {
  const watches = [sender, helper].map(({ answering }) => answering.defer(scope.end));
  try {
    return await senderCalls.acquire(scope);
  } finally {
    for (const stop of watches) stop();
  }
}
