// What the sender has said about its versions. Every parameter comes from a manifest that was hashed here.
import type { Connection } from '../../lookup/method.js';
import type { Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { fromHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { MAX_BATCH } from '../../voprf/sizes.js';
import { decodeManifest, decodeMetadata, versionOf } from '../format/manifest.js';
import { runBytesOf } from '../format/shelf.js';
import { ask } from './calls.js';
import type { SignatureCheck } from './signature.js';
import { type Table, VersionGone } from './steps.js';

/** The sender is asked again about a version older than this many. */
const REMEMBERED = 64;
/** A trial pass that is older than this is not shown to the helper, since it might expire on the way. */
const TRIAL_MS = 60_000;

export function tableOf({ kernels, retrieval }: Connection, held: Held, allowance: number): Table {
  const { manifestBytes, metadata } = held;
  const manifest = decodeManifest(manifestBytes);
  const { name, kind, count, buckets, bucketBytes, ignoreCase, shelf, ranges } = manifest;
  return {
    manifest,
    metadata,
    info: {
      name,
      method: 'replica',
      retrieval,
      version: versionOf(kernels, manifestBytes),
      publishedAt: new Date(manifest.publishedAt),
      public: manifest.public,
      kind,
      ...(ranges && { ranges: ranges.points }),
      count,
      rows: 2 * buckets,
      rowBytes: bucketBytes,
      ...(shelf && { shelfBytes: runBytesOf(shelf) }),
      allowance: Math.min(allowance, MAX_BATCH),
      ignoreCase,
      metadata: decodeMetadata(kernels, manifest, metadata),
    },
  };
}

interface Held {
  manifestBytes: Uint8Array;
  metadata: Uint8Array;
}

export class Announcements {
  /** The last version that the sender announced on its latest link. */
  newest!: Table;
  readonly #connection: Connection;
  readonly #checkSignature: SignatureCheck | undefined;
  readonly #described = new Map<string, Table>();
  readonly #greeted = new WeakSet<Link<Message>>();
  #link: Link<Message> | undefined;
  #trial!: { pass: Uint8Array; heardAt: number };

  constructor(connection: Connection, checkSignature: SignatureCheck | undefined) {
    this.#connection = connection;
    this.#checkSignature = checkSignature;
  }

  /** Takes a greeting or a later announcement. A link that has been replaced is no longer listened to. */
  hear(link: Link<Message>, message: Message<'replica'>): void {
    if (this.#greeted.has(link)) {
      if (link === this.#link) this.newest = this.#remember(message, this.newest.metadata);
      return;
    }
    this.#described.clear();
    this.newest = this.#remember(message);
    this.#greeted.add(link);
    this.#link = link;
  }

  /** A version that the sender has described, though it may have dropped it since. */
  known(version: string): Table | undefined {
    return version === this.newest.info.version ? this.newest : this.#described.get(version);
  }

  /** @throws {@link VersionGone} if the sender has to be asked, and does not serve that version. */
  async describe(attempt: Scope, version: string): Promise<Table> {
    return this.known(version) ?? this.#ask(attempt, version);
  }

  forget(version: string): void {
    this.#described.delete(version);
  }

  /** A recent pass for no lookups, by which the helper can tell whether it will take this sender's passes. */
  async trialPass(attempt: Scope): Promise<Uint8Array> {
    if (Math.abs(Date.now() - this.#trial.heardAt) > TRIAL_MS) await this.#ask(attempt, this.newest.info.version);
    return this.#trial.pass;
  }

  async #ask(attempt: Scope, version: string): Promise<Table> {
    if (!/^[\da-f]{64}$/.test(version)) throw new VersionGone('sender');
    const message = await ask(this.#connection.sender, attempt, (call) => {
      call.send({ type: 'describe', version: fromHex(version) });
      return call.next('replica');
    });
    // A sender that catches up passes through versions whose signatures it has never seen.
    if (this.#checkSignature && message.signature.every((byte) => byte === 0)) throw new VersionGone('sender');
    const table = this.#remember(message);
    if (table.info.version !== version) throw malformed();
    return table;
  }

  /** @param lastMetadata What the link's previous announcement carried. The sender does not send the same again. */
  #remember(message: Message<'replica'>, lastMetadata?: Uint8Array): Table {
    const { allowance, sameMetadata, manifestLength, bytes } = message;
    const metadata = sameMetadata ? lastMetadata : bytes.slice(manifestLength);
    if (!metadata || allowance < 1) throw malformed();
    const table = tableOf(this.#connection, { manifestBytes: bytes.subarray(0, manifestLength), metadata }, allowance);
    this.#checkSignature?.(table, message);
    this.#trial = { pass: message.trialPass, heardAt: Date.now() };
    this.#described.set(table.info.version, table);
    if (this.#described.size > REMEMBERED) this.#described.delete(this.#described.keys().next().value as string);
    return table;
  }
}

const malformed = (): OtError => new OtError('BAD_MESSAGE', "the sender's announcement is malformed", 'sender');
