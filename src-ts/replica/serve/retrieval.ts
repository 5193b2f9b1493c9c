// The sender's half of a retrieval. sender.ts lists the kinds, and a receiver names one in its URL.
import type { LookupCall, Message } from '../../lookup/wire.js';
import type { Client } from '../../rpc/host.js';
import type { ServedReplica } from './served.js';
import type { Version } from './versions.js';

/** The versions of one table that a retrieval can answer from. */
export interface Readable {
  readonly newest: Version | undefined;
  find(version: string): Version | undefined;
  onChange(listener: () => void): () => void;
}

/** A call that a retrieval has taken on, and that has not yet been charged. */
export interface Accepted {
  version: Version;
  /** How many bytes the receiver sends on the call after its blinded keys. */
  followingBytes?: number;
  /**
   * Called once the blinded keys have come, just before the operator is asked. What the answer needs is taken here.
   * @throws {@link OtError} `BUSY` if the lookups could not be answered now.
   */
  checkRoom?(identity: string): void | Promise<void>;
  /** Sends the evaluation of the blinded keys, and whatever the retrieval needs after it. */
  answer(evaluation: Uint8Array, identity: string): Promise<void>;
}

export interface ServedRetrieval {
  /** Called once for each replica. It resolves when that can be read. */
  prepare?(replica: ServedReplica): Promise<void>;
  /** Whether it is still preparing its way to that sequence. */
  isBehind?(replica: ServedReplica, sequence: number): boolean;
  /** @throws {@link OtError} `UNSUPPORTED` if the table is not offered this way. */
  readable(replica: ServedReplica): Readable;
  /** Refuses a call that it could not finish, so that nobody is charged for that. */
  accept(replica: ServedReplica, call: LookupCall, request: Message<'unlock'>, client: Client): Accepted;
  /** For a retrieval that takes these calls. */
  fetch?(replica: ServedReplica, call: LookupCall, request: Message<'fetch'>, identity: string): Promise<undefined>;
  read?(replica: ServedReplica, call: LookupCall, request: Message<'read'>, client: Client): Promise<undefined>;
}
