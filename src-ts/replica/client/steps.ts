// The three steps of a lookup in a replica. look-up.ts runs them, and method.ts picks the kind of each.
import type { Query } from '../../lookup/method.js';
import type { CallOptions, TableInfo } from '../../lookup/types.js';
import type { LookupCall, Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import type { Manifest } from '../format/manifest.js';
import type { Shape } from '../format/shape.js';

/** One version of a replica, from a manifest that this receiver has hashed. */
export interface Table {
  manifest: Manifest;
  metadata: Uint8Array;
  info: TableInfo;
}

/** One call of the application's, through all its attempts. In a table of ranges, a call makes two of these. */
export interface Lookup {
  /** Ends once the records have been read, or the call has failed. Its secrets are wiped then. */
  scope: Scope;
  query: Query;
  options: CallOptions;
  /** What makes two calls the same call, where that is not their keys. */
  subject?: Uint8Array;
  /** Whether an answer has been checked, whatever the result. */
  checked: boolean;
  unlocked?: Unlocked;
}

/** What the sender of a secret table was paid for. It opens a call's keys in every version under the same table key. */
export interface Unlocked {
  manifest: Manifest;
  outputs: Uint8Array;
  admission: Admission;
}

/** Step 1: which version a call reads. It is the only holder of the receiver's version. */
export interface Agreement {
  /** The version that the next call is known to read. It never goes back. */
  readonly current: Table | undefined;
  /** @throws {@link NotYet} if the servers have no version in common. */
  agree(attempt: Scope, options: Pick<CallOptions, 'version' | 'onProgress'>): Promise<Table>;
  /** A server no longer serves a version that it had named. */
  forget(version: string): void;
  /** Takes the helper's announcement of its newest version. */
  hear?(link: Link<Message>, announcement: Message<'serving'>): void;
}

/** What the sender has let a call read in one version. */
export interface Grant {
  table: Table;
  /** For each lookup, fillers included, its entry's tag and key. */
  secrets: Uint8Array[];
  /** For each lookup, its bucket in half 0 and then in half 1. */
  positions: Uint32Array;
  admission: Admission;
  /** What the retrieval keeps of each round, for a later attempt. */
  progress?: Map<Round['halves'], unknown>;
}

/** How a retrieval shows that the sender has admitted its call. */
export interface Admission {
  /** For two servers: a token that both of them take. */
  pass?: Uint8Array;
  /** For one server: the admitted call itself, which is still open. It ends with its attempt. */
  call?: LookupCall;
}

/** Step 2: from keys to their entries' secrets and positions. This is the step that is charged, once for a lookup. */
export type Access = (attempt: Scope, lookup: Lookup, table: Table) => Promise<Grant>;

/** The pairs of buckets that one use of step 3 fetches. A table with long records has a second round, on its shelf. */
export interface Round {
  /** The shape and the roots of two halves: the manifest itself, or its shelf. */
  halves: Shape & { roots: Uint8Array; stripes?: number };
  /** For each pair, its bucket in the one half and then in the other. On the shelf, the pairs go stripe by stripe. */
  positions: Uint32Array;
  /** Hears how many pairs have come. */
  report(done: number): void;
}

/** What a round brought. */
export interface Checked {
  /** Each pair's buckets, end to end. Unless `valid`, they are whatever a server chose. */
  pairs: Uint8Array[];
  /** Whether all of them hash to the version. Nothing that is sent may depend on this. */
  valid: boolean;
}

/** Step 3: from positions to buckets. */
export interface Retrieval {
  /** What this retrieval needs of the sender's admission. */
  needs?: keyof Admission;
  /** What it holds for each lookup until the call is checked, where that is far more than the buckets. */
  heldBytes?(manifest: Manifest): number;
  /**
   * Does all of a round's sending and receiving, and resolves with the function that checks what came. So no message
   * can depend on the verdict. A later attempt with the same grant may ask for the same round again.
   */
  fetch(attempt: Scope, grant: Grant, round: Round): Promise<() => Promise<Checked>>;
}

export interface Steps {
  agreement: Agreement;
  access: Access;
  retrieval: Retrieval;
}

/** A server has dropped the version, or the table key, that a request named. The call starts again on another. */
export class VersionGone extends OtError {
  constructor(party: OtError['party']) {
    super('BUSY', 'the table is changing faster than it can be read', party);
  }
}

/** The call cannot go on yet, but may after a wait. `advanced` says that this attempt got further than the last. */
export class NotYet extends OtError {
  readonly advanced: boolean;

  constructor(message: string, party?: OtError['party'], advanced = false) {
    super('BUSY', message, party);
    this.advanced = advanced;
  }
}
