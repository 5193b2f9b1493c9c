// The receiver's public types.
/// <reference lib="esnext.disposable" preserve="true" />
import type { Backend } from '../kernels/kernels.js';

/** A record as bytes. From TypeScript 5.7 this is `Uint8Array<ArrayBuffer>`, which `Blob` and `fetch` accept. */
export type RecordBytes = ReturnType<Uint8Array['slice']>;

/** What the sender announces about its table. */
export interface TableInfo {
  name: string;
  /** 32 hex digits, drawn when the table was built. */
  version: string;
  kind: 'indexed' | 'keyed';
  /** Records in the table. */
  count: number;
  /** The size of a deck, and so its cost. */
  rows: number;
  rowBytes: number;
  /** The most rows that one deck may yield. A lookup by index takes one, by key three. */
  allowance: number;
  /** Whether string keys are compared without regard to case. */
  ignoreCase: boolean;
}

export interface ConnectOptions<T> {
  /** The path names the table; without one, the sender's first table. */
  sender: string | URL;
  helper: string | URL;
  /** The fingerprint of the sender's key. It seals that link end to end. */
  senderKey?: string;
  /** The fingerprint of the helper's key. It seals that link end to end. */
  helperKey?: string;
  /** Goes to the sender only, and never in a URL. A function is asked before each deck. */
  token?: string | (() => string | Promise<string>);
  /** `unconditional` is the paper's protocol, which uploads as many bytes as the deck has. */
  security?: 'computational' | 'unconditional';
  /** Such as `text` or `json`. Without it, records are bytes. */
  decode?: (record: RecordBytes) => T;
  /** A table that differs is refused with `TABLE_CHANGED`. */
  expect?: Partial<Pick<TableInfo, 'version' | 'count'>>;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
  /** Abandons the attempt to connect. It has no effect once `connect` has resolved. */
  signal?: AbortSignal;
  /** Sees each message that this receiver sends or gets, before sealing. Together they reveal the lookup. */
  onMessage?: (party: 'sender' | 'helper', direction: 'sent' | 'received', bytes: Uint8Array) => void;
  /** The fastest available, by default. */
  backend?: Backend;
}

export interface Progress {
  /** `upload` (unconditional mode only), `deal`, then `draw`. */
  phase: string;
  /** In rows. */
  done: number;
  total: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface LookupOptions extends CallOptions {
  /**
   * The rows to ask the sender for, and be charged for. The sender sees this number. By default it is the table's
   * allowance, which says nothing about the batch. A session has already asked, and ignores this.
   */
  allowance?: number;
}

export interface BatchOptions extends LookupOptions {
  /** Hides the batch's size from the helper by filling it up to this many lookups, as far as the allowance goes. */
  padTo?: number;
}

/** An index on a keyed table, a key on an indexed one, and a session in unconditional mode are `UNSUPPORTED`. */
export interface Lookups<T> {
  /** On a receiver, Helix OT. */
  get(index: number, options?: CallOptions): Promise<T>;
  /** Priority OT: records arrive in the order given. Repeats are allowed. */
  stream(indices: ArrayLike<number>, options?: BatchOptions): AsyncIterable<{ index: number; rank: number; record: T }>;
  getMany(indices: ArrayLike<number>, options?: BatchOptions): Promise<T[]>;
  /** For keyed tables. An absent key gives undefined, at the same cost as a hit. */
  lookup(key: string | Uint8Array, options?: LookupOptions): Promise<T | undefined>;
  lookupMany(keys: readonly (string | Uint8Array)[], options?: BatchOptions): Promise<(T | undefined)[]>;
  /** Calls under way fail with `CLOSED`. */
  close(): Promise<void>;
}

/** A deck that the helper holds. The sender sees nothing of its lookups. */
export interface Session<T> extends Lookups<T>, AsyncDisposable {
  /** Lookups left. It is zero once the session has closed or expired. */
  readonly remaining: number;
}

export interface SessionOptions extends CallOptions {
  /** By default, as many as the table allows. */
  lookups?: number;
}

export interface Receiver<T> extends Lookups<T>, AsyncDisposable {
  /** Refreshed when a call fails with `TABLE_CHANGED`. */
  readonly info: TableInfo;
  readonly backend: Backend;
  /** Both links together, without WebSocket's framing. */
  readonly stats: { bytesSent: number; bytesReceived: number };
  /** As of the last call, where the sender has a quota. */
  readonly quota?: { remaining: number; renewsAt: Date };
  /** Resolves once the helper holds a deck; each lookup is then one round trip. */
  session(options?: SessionOptions): Promise<Session<T>>;
}
