// The options of a publication, and which of them last until the next.
import type { Records } from '../../records/collector.js';
import type { KeyRule } from '../../records/file-keys.js';
import type { FileOptions } from '../../records/file-options.js';
import type { Source } from '../../records/iterables.js';
import { checkInteger } from '../../util/arguments.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import type { WorkOptions } from '../../util/work.js';
import type { Entries, Key } from '../build/collect.js';
import { encodeMetadata } from '../build/metadata.js';
import { BUILD_OPTIONS, FILE_OPTIONS, KEY_OPTIONS, type MachineOptions, type ReplicaOptions } from '../build/tools.js';
import type { Manifest } from '../format/manifest.js';
import { MAX_SHARDS } from '../format/shape.js';

const MAX_CURSOR_LENGTH = 2 ** 16;

export interface PublisherOptions extends MachineOptions {
  /** The name that senders serve it by. */
  name: string;
  /** The public folder. Any static host can carry it. */
  folder: string | URL;
  /** The private folder, which holds the keys. It must not be inside the public one. */
  state: string | URL;
  /** Hears of faults that cost no version, such as a failed clean-up. By default it is `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

export interface UpdateOptions extends WorkOptions {
  /** Your place in your database's log, stored in the same atomic step as the change. It stays private. */
  cursor?: string | null;
  /** Allows, this once, a change of the rule for keys, a secret table made public, the loss of most keys, lookups of over twice the bytes, or a state that may be out of date. */
  force?: boolean;
}

/** The options that describe one reading, and not the table. */
type Passing = keyof WorkOptions | 'settleMs' | 'onWarning';
type Lasting = Omit<FileOptions & ReplicaOptions, Passing | keyof MachineOptions>;
type OrNull<T> = { [Name in keyof T]: T[Name] | null };

/** The options that describe the table keep their last value when they are left out. `null` removes that value. */
export interface PublishOptions extends OrNull<Lasting>, Pick<FileOptions, 'settleMs' | 'onWarning'>, UpdateOptions {
  /** Cuts a table with keys into this many shards, up to 1,024, and builds one at a time. Workers can then each serve one. */
  shards?: number | null;
  /** Seals everything under a new table key, so that nothing unlocked before opens this version or a later one. */
  newKey?: boolean;
  /**
   * Runs once a new key is in `tableKeyFile`, and before any version names it: the moment to copy that file to the
   * senders. If it throws, nothing is published. A table without keys needs it to change a record.
   */
  onNewKey?: (tableKeyFile: string) => void | Promise<void>;
}

export interface Update {
  /** Of two entries with one key, the later counts. */
  set?: Entries;
  /** These go first, so a key that is also in `set` stays. An absent key is no error. */
  delete?: Source<Key>;
  /** Without it, the metadata stays as it is. `null` removes it. */
  metadata?: unknown;
}

/** What the publisher remembers with a version, and does not publish. */
export interface Notes {
  /** How its source was read. */
  reading: Omit<Lasting, 'ignoreCase' | 'compress' | 'public' | 'metadata'>;
  /** How its keys were read. Release 0.1 did not record that. */
  keyRule?: KeyRule;
  cursor?: string;
}

/** All that the next publication inherits from the last. */
export interface Summary extends Notes {
  manifest: Manifest;
  metadata: Uint8Array;
}

function checkTypes(options: PublishOptions): void {
  const types = {
    force: 'boolean',
    newKey: 'boolean',
    compress: 'boolean',
    public: 'boolean',
    onNewKey: 'function',
    cursor: 'string',
  };
  for (const [name, type] of Object.entries(types)) {
    const given = options[name as keyof typeof types] ?? undefined;
    if (given !== undefined && typeof given !== type) throw new TypeError(`${name} must be a ${type}`);
  }
  if ((options.cursor ?? '').length > MAX_CURSOR_LENGTH) {
    throw new RangeError(`cursor must have at most ${MAX_CURSOR_LENGTH} characters`);
  }
}

export function checkPublishOptions(options: PublishOptions, isFile: boolean): void {
  const always = `${BUILD_OPTIONS} ${KEY_OPTIONS} shards newKey onNewKey force cursor`;
  checkOptions('publish', options, `${always} ${FILE_OPTIONS}`);
  checkInteger('shards', options.shards ?? 1, 1, MAX_SHARDS);
  checkTypes(options);
  const [stray] =
    Object.entries(options).find(([name, given]) => given != null && !always.split(' ').includes(name)) ?? [];
  if (stray && !isFile) throw new TypeError(`the ${stray} option applies only to a file, and these are entries`);
}

export function checkUpdate(changes: Update, options: UpdateOptions): void {
  // A misspelt or misplaced change must not pass for an empty one.
  const isKnown = (name: string) => ['set', 'delete', 'metadata'].includes(name);
  if (typeof changes !== 'object' || !changes || Symbol.iterator in changes || !Object.keys(changes).every(isKnown)) {
    throw new TypeError('changes must be an object with only set, delete and metadata');
  }
  checkOptions('update', options, 'signal onProgress force cursor');
  checkTypes(options);
}

/** The bytes of the metadata that a call gives, or undefined if it leaves the last as it is. */
export const givenMetadata = (metadata: unknown): Uint8Array | undefined =>
  metadata === undefined ? undefined : encodeMetadata(metadata ?? undefined);

export const inherit = <T>(given: T | null | undefined, last: T | undefined): T | undefined =>
  given === undefined ? last : (given ?? undefined);

/** Fills in what the options leave out from the last publication. */
export function settingsOf(options: PublishOptions, last: Summary | undefined) {
  const { signal, onProgress, settleMs, onWarning, force, newKey, onNewKey, metadata, ...lasting } = options;
  const { ignoreCase, compress, public: isPublic, shards, cursor, ...given } = lasting;
  const reading: Record<string, unknown> = { ...last?.reading };
  // Each of these takes the other's place.
  if (given.key || given.range) reading.key = reading.range = undefined;
  for (const [name, value] of Object.entries(given)) reading[name] = inherit(value, reading[name]);
  const notes: Notes = { reading, cursor: inherit(cursor, last?.cursor) };
  const fileOptions: FileOptions = {
    ...reading,
    ignoreCase: inherit(ignoreCase, last?.manifest.ignoreCase || undefined),
    settleMs,
    onWarning,
  };
  const form = {
    compressed: inherit(compress, last?.manifest.compressed) ?? false,
    public: inherit(isPublic, last?.manifest.public) ?? false,
  };
  return { notes, fileOptions, form, shards: inherit(shards, last?.manifest.shards) ?? 1 };
}

/** Refuses a table in which today's keys would miss or find another record, or that gives secret records away. */
export function checkKeyRule(
  last: Summary,
  next: Pick<Manifest, 'kind' | 'ignoreCase' | 'public'> &
    Pick<FileOptions, 'key' | 'trim'> &
    Pick<Records, 'points' | 'keysChanged'>,
): void {
  const refuse = (change: string): never => {
    throw new OtError('BAD_TABLE', `${change}, so the table stays as it is. If that is meant, set the force option`);
  };
  const { kind, ignoreCase, ranges } = last.manifest;
  const { key = next.key } = last.reading;
  if (next.public && !last.manifest.public) refuse('a secret table would become public, which cannot be undone');
  if (next.points !== ranges?.points) {
    const by = (points?: string): string => (points ? `ranges of ${points}` : 'no ranges');
    refuse(`a table with ${by(ranges?.points)} would become one with ${by(next.points)}`);
  }
  if (next.kind !== kind) {
    refuse(
      `records would be fetched by ${kind === 'keyed' ? 'position, for want of the key option' : 'key, not by position'}`,
    );
  }
  if (next.ignoreCase !== ignoreCase) refuse(`letter case in keys would ${ignoreCase ? 'begin' : 'cease'} to matter`);
  const wasTyped = last.reading.trim === false;
  if (kind === 'keyed' && last.keyRule && wasTyped !== (next.trim === false)) {
    refuse(`space around keys would ${wasTyped ? 'cease' : 'begin'} to matter`);
  }
  if (!last.keyRule && next.keysChanged) {
    refuse('keys that release 0.1 took as typed would be trimmed, unless the trim option is false');
  }
  if (next.key !== key) refuse(`keys would no longer come from ${JSON.stringify(key)}`);
}
