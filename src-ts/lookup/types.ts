// The receiver's public types.
/// <reference lib="esnext.disposable" preserve="true" />
import type { Backend } from '../kernels/kernels.js';

/** A record as bytes. From TypeScript 5.7 this is `Uint8Array<ArrayBuffer>`, which `Blob` and `fetch` accept. */
export type RecordBytes = ReturnType<Uint8Array['slice']>;

export type RetrievalKind = 'two-server' | 'one-server' | 'local-copy';

/** What a table's ranges are made of: IPv4 and IPv6 addresses, or whole numbers. */
export type Points = 'addresses' | 'numbers';

/** What the sender announces about its table. */
export interface TableInfo {
  name: string;
  method: 'deck' | 'replica';
  /** How a replica's buckets are fetched. Fixed by `connect`'s options, and never changed by a server. */
  retrieval?: RetrievalKind;
  /** Whether the records are no secret, so that a lookup needs no unlock. */
  public: boolean;
  /** When this version was made, by its maker's clock. Bound to the version. Replicas only. */
  publishedAt?: Date;
  /** For decks, 32 hex digits drawn when the table was built. For a replica, the 64 of its manifest's hash. */
  version: string;
  kind: 'indexed' | 'keyed';
  /** For a table of ranges, what `lookup` takes in place of a key. */
  ranges?: Points;
  /** Records in the table. */
  count: number;
  /** The size of a deck, and so its cost. On a replica, its buckets and their size. */
  rows: number;
  rowBytes: number;
  /** If a replica has long records: what every lookup fetches of them from each server. No record is stored longer. */
  shelfBytes?: number;
  /** The most rows that one deck may yield. A lookup by index takes one, by key three. On a replica, the most lookups in a call. */
  allowance: number;
  /** Whether string keys are compared without regard to case. */
  ignoreCase: boolean;
  /** The operator's public JSON, such as prices or range boundaries. Bound to the version. Replicas only. */
  metadata?: unknown;
}

/**
 * Where an application keeps a local copy between visits, such as IndexedDB. What it returns is verified, so it may
 * lose or garble anything, and its failures cost only a download.
 */
export interface CopyStore {
  get(name: string): Promise<Uint8Array | undefined> | Uint8Array | undefined;
  /** The bytes are the store's to keep. */
  set(name: string, bytes: Uint8Array): unknown;
  delete(name: string): unknown;
}

export interface ConnectOptions<T> {
  /** The path names the table; without one, the sender's first table. */
  sender: string | URL;
  /** A second server, which must not collude with the sender. Give this, `oneServer` or `localCopy`. */
  helper?: string | URL;
  /** In place of `helper`: the sender alone answers. If it cheats, it can make the lookups of chosen keys fail. */
  oneServer?: boolean;
  /** In place of `helper`: download the replica, if its sender offers copies, and read it here. */
  localCopy?: boolean;
  /** Keeps the local copy, so that the next visit downloads only what has changed. */
  copyStore?: CopyStore;
  /** Hears of the local copy's download. */
  onProgress?: CallOptions['onProgress'];
  /** The fingerprint of the sender's key, or a list of which any will do. It seals that link end to end. */
  senderKey?: string | readonly string[];
  /** The fingerprint of the helper's key, or a list of which any will do. It seals that link end to end. */
  helperKey?: string | readonly string[];
  /** Allows, off loopback, an unsealed `ws:` link, or one host for both servers. Either lets an observer read lookups. */
  insecure?: boolean;
  /** Accept only versions that this publisher signed, or one of these. Replicas only. */
  publisherKey?: string | readonly string[];
  /** Goes to the sender only, and never in a URL. A function is asked before each request. */
  token?: string | (() => string | Promise<string>);
  /** `unconditional` uploads as many bytes as a deck has, or a bit for each bucket of a replica. */
  security?: 'computational' | 'unconditional';
  /** Such as `text` or `json`. Without it, records are bytes. */
  decode?: (record: RecordBytes) => T;
  /** A table that differs, or a replica made more than `maxAgeMs` ago, is refused with `TABLE_CHANGED`. */
  expect?: Partial<Pick<TableInfo, 'version' | 'count' | 'method'>> & { maxAgeMs?: number };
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
  /** For a deck, `upload` (unconditional mode only), `deal`, then `draw`. For a replica, `unlock`, `fetch` and for long records `shelf`, or `download`. Ranges start with `locate`. */
  phase: string;
  /** In rows for a deck, lookups for a replica, and bytes for the shelf or a download. */
  done: number;
  total: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** 32 random bytes that the application keeps. Repeating a replica's call with them is not charged again. */
  receipt?: Uint8Array;
  /** Read this version or fail with `TABLE_CHANGED`, uncharged. For a key that came from an earlier answer or from metadata. */
  version?: string;
}

export interface LookupOptions extends CallOptions {
  /**
   * The most that this call may cost, in a deck's rows or a replica's lookups. A deck is asked for and charged this many,
   * by default the table's allowance. A replica's sender sees and charges the call's own size, which only `padTo` hides.
   */
  allowance?: number;
  /** Hides the call's size by filling it up to this many lookups. More than the allowance is refused. */
  padTo?: number;
}

/** Only a table of ranges takes a bigint. */
export type LookupKey = string | Uint8Array | bigint;

export type BatchOptions = LookupOptions;

/** An index on a keyed table, a key on an indexed one, and a session in unconditional mode are `UNSUPPORTED`. */
export interface Lookups<T> {
  /** On a receiver, Helix OT. */
  get(index: number, options?: CallOptions): Promise<T>;
  /** Priority OT: records arrive in the order given. Repeats are allowed. */
  stream(indices: ArrayLike<number>, options?: BatchOptions): AsyncIterable<{ index: number; rank: number; record: T }>;
  getMany(indices: ArrayLike<number>, options?: BatchOptions): Promise<T[]>;
  /**
   * For keyed tables. An absent key gives undefined, at the same cost as a hit. On a table of ranges the key is an IP
   * address, or a whole number as text or a bigint, and counts as two lookups.
   */
  lookup(key: LookupKey, options?: LookupOptions): Promise<T | undefined>;
  lookupMany(keys: readonly LookupKey[], options?: BatchOptions): Promise<(T | undefined)[]>;
  /** Calls under way fail with `CLOSED`. */
  close(): Promise<void>;
}

/** A deck that the helper holds, whose lookups the sender does not see. On a replica it is only a counter. */
export interface Session<T> extends Lookups<T>, AsyncDisposable {
  /** Lookups left. It is zero once the session has closed or expired. */
  readonly remaining: number;
}

export interface SessionOptions extends Pick<CallOptions, 'signal' | 'onProgress'> {
  /** By default, as many as the table allows. */
  lookups?: number;
}

export interface Receiver<T> extends Lookups<T>, AsyncDisposable {
  /** Refreshed when a call fails with `TABLE_CHANGED`. For a replica it follows the servers while the links are open. */
  readonly info: TableInfo;
  readonly backend: Backend;
  /** All links together, without WebSocket's framing. */
  readonly stats: { bytesSent: number; bytesReceived: number };
  /** As of the last call, where the sender has a quota. */
  readonly quota?: { remaining: number; renewsAt: Date };
  /** Brings `info` up to date, free of charge. Indices then refer to that version, with no `TABLE_CHANGED`. */
  refresh(options?: Pick<CallOptions, 'signal' | 'onProgress'>): Promise<TableInfo>;
  /** Resolves once the helper holds a deck; each lookup is then one round trip. */
  session(options?: SessionOptions): Promise<Session<T>>;
}
