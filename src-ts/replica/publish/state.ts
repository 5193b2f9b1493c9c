// The publisher's private folder. docs/spec/published.md lists its files.
import { mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isTemporary, removeFiles } from '../../files/atomic.js';
import { ifMissing, onFile } from '../../files/disk.js';
import { Lock } from '../../files/lock.js';
import { readPrivate, writePrivate } from '../../files/private.js';
import { toHex, utf8 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { VoprfKey, VoprfServer } from '../../voprf/server.js';
import { SigningKey } from '../follow/signature.js';
import { readTableKeys, writeTableKeys } from '../follow/table-keys.js';
import { decodePointer, encodePointer, isHash, type Pointer } from '../format/files.js';
import { decodeManifest, encodeManifest } from '../format/manifest.js';
import type { SealingKey } from '../store/version.js';
import type { Notes, Summary } from './options.js';

const PUBLISHER = 'publisher.json';
const TABLE_KEYS = 'table-keys.json';
const UNUSED = 'unused.json';
/** The files that belong to one table key, and are named by its public half. */
const OF_KEY = /^([0-9a-f]{64})\.((\d+-of-\d+\.)?secrets|filled)$/;

/** A publication, as the state records it. A state of release 0.1 has no summary. */
export interface Recorded {
  pointer: Pointer;
  summary?: Summary;
}

interface StoredRecord {
  pointer?: string;
  summary?: Notes & { manifest: string; metadata: string };
}

/** A table key that is in the file for senders to take, and that no version names yet. */
export interface WaitingKey {
  publicKey: string;
  /** The version that the folder showed when the key was made. */
  after?: string;
}

interface Stored extends StoredRecord {
  name: string;
  signingKey: string;
  nextSigningKey?: string;
  formerPublisherKeys?: string[];
  /** The publication that is about to move the pointer. */
  next?: StoredRecord;
  waitingKey?: WaitingKey;
  /** When the file system last changed the table keys' file. No copy can keep that time. */
  keysChangedAt?: string;
}

function encodeRecord(pointer: Pointer, { manifest, metadata, ...notes }: Summary): StoredRecord {
  const summary = { manifest: toHex(encodeManifest(manifest)), metadata: `${Buffer.from(metadata)}`, ...notes };
  return { pointer: `${Buffer.from(encodePointer(pointer))}`, summary };
}

function decodeRecord({ pointer, summary }: StoredRecord = {}): Recorded | undefined {
  if (pointer === undefined) return undefined;
  return {
    pointer: decodePointer(utf8(pointer)),
    summary: summary && {
      ...summary,
      manifest: decodeManifest(Buffer.from(summary.manifest, 'hex')),
      metadata: utf8(summary.metadata),
    },
  };
}

const newSeed = (): string => toHex(randomBytes(32));

export class State {
  readonly lock: Lock;
  readonly tableKeyFile: string;
  readonly folder: string;
  #stored: Stored;
  #signingKey: SigningKey;
  #tableKeys: VoprfKey[] = [];
  #isCopy = false;

  private constructor(folder: string, lock: Lock, stored: Stored) {
    this.lock = lock;
    this.tableKeyFile = join(folder, TABLE_KEYS);
    this.folder = folder;
    this.#stored = stored;
    this.#signingKey = new SigningKey(stored.signingKey);
  }

  /** Makes the folder and its keys on first use, and locks it. */
  static async open(folder: string, name: string, voprf: VoprfServer): Promise<State> {
    await onFile(folder, () => mkdir(folder, { recursive: true, mode: 0o700 }));
    const lock = await Lock.acquire(join(folder, 'lock'), 'publisher');
    try {
      await removeFiles(folder, isTemporary);
      const isSound = ({ name, signingKey }: Partial<Stored>) => typeof name === 'string' && isHash(signingKey);
      const stored = await readPrivate(join(folder, PUBLISHER), isSound).catch(ifMissing);
      if (stored && stored.name !== name) {
        throw new OtError('BAD_TABLE', `${folder}: is the state of "${stored.name}", and each table needs its own`);
      }
      const state = new State(folder, lock, stored ?? { name, signingKey: newSeed() });
      const tableKeys = await readTableKeys(voprf, state.tableKeyFile).catch(ifMissing);
      state.#tableKeys = tableKeys ?? [voprf.generateKey()];
      if (!tableKeys) await writeTableKeys(state.tableKeyFile, state.#tableKeys);
      if (!stored) await state.#save({});
      else state.#isCopy = !state.isUnmarked && stored.keysChangedAt !== (await state.#keysChangedAt());
      return state;
    } catch (error) {
      await lock.release();
      throw error;
    }
  }

  /** Whether it was copied or restored, and has not published since. A later state may then exist. */
  get isCopy(): boolean {
    return this.#isCopy;
  }

  /** Whether release 0.1 wrote it last. That release recorded a publication only after the pointer had moved. */
  get isUnmarked(): boolean {
    return this.#stored.keysChangedAt === undefined;
  }

  /** The last publication that is known to have moved the pointer. */
  get last(): Recorded | undefined {
    return decodeRecord(this.#stored);
  }

  /** A later one, which counts if and only if the folder shows it. */
  get next(): Recorded | undefined {
    return decodeRecord(this.#stored.next);
  }

  /** Call this before the pointer moves, so that the move also puts the summary into force. */
  announce(pointer: Pointer, summary: Summary): Promise<void> {
    return this.#save({ next: encodeRecord(pointer, summary) });
  }

  /** Records a version that is out. That holds for this process even if the write fails. */
  confirm(pointer: Pointer, summary: Summary): Promise<void> {
    const { waitingKey } = this.#stored;
    const isWaiting = waitingKey?.publicKey !== toHex(summary.manifest.publicKey);
    const record = { ...encodeRecord(pointer, summary), next: undefined };
    this.#stored = { ...this.#stored, ...record, waitingKey: isWaiting ? waitingKey : undefined };
    this.#isCopy = false;
    return this.#save({});
  }

  /** Oldest first. There is at least one. */
  get tableKeys(): VoprfKey[] {
    return this.#tableKeys;
  }

  findTableKey(publicKey: string | undefined): VoprfKey | undefined {
    return this.#tableKeys.find((key) => toHex(key.publicKey) === publicKey);
  }

  async setTableKeys(keys: VoprfKey[]): Promise<void> {
    await this.lock.check();
    await writeTableKeys(this.tableKeyFile, keys);
    this.#tableKeys = keys;
    await this.#save({});
  }

  get waitingKey(): WaitingKey | undefined {
    return this.#stored.waitingKey;
  }

  setWaitingKey(waitingKey: WaitingKey | undefined): Promise<void> {
    return this.#save({ waitingKey });
  }

  get signingKey(): SigningKey {
    return this.#signingKey;
  }

  get nextPublisherKey(): string | undefined {
    const { nextSigningKey } = this.#stored;
    return nextSigningKey && new SigningKey(nextSigningKey).publisherKey;
  }

  /** The keys under which a folder is this state's own. */
  get publisherKeys(): string[] {
    const { formerPublisherKeys = [] } = this.#stored;
    return [this.#signingKey.publisherKey, this.nextPublisherKey ?? [], formerPublisherKeys].flat();
  }

  addSigningKey(): Promise<void> {
    return this.#save({ nextSigningKey: this.#stored.nextSigningKey ?? newSeed() });
  }

  async useNextSigningKey(): Promise<void> {
    const { nextSigningKey: signingKey = this.#stored.signingKey, formerPublisherKeys: former = [] } = this.#stored;
    const formerPublisherKeys = [...former, this.#signingKey.publisherKey];
    await this.#save({ signingKey, nextSigningKey: undefined, formerPublisherKeys });
    this.#signingKey = new SigningKey(signingKey);
  }

  fileOf(key: SealingKey, kind: `${string}secrets` | 'filled'): string {
    return join(this.folder, `${toHex(key.publicKey)}.${kind}`);
  }

  /** Removes what was remembered under every other table key. */
  keepFilesOf(key: SealingKey): Promise<void> {
    return removeFiles(this.folder, (name) => OF_KEY.test(name) && !name.startsWith(toHex(key.publicKey)));
  }

  /** Removes the secrets that were remembered for another number of parts than this, or for none. */
  keepSecretsOf(parts: number): Promise<void> {
    const isStale = (name: string) => name.endsWith('.secrets') && !name.endsWith(`-of-${parts}.secrets`);
    return removeFiles(this.folder, (name) => OF_KEY.test(name) && isStale(name));
  }

  /** When each file or table key was first found unused, in Unix milliseconds. Losing this only delays a clean-up. */
  async readUnused(): Promise<Map<string, number>> {
    const read = readPrivate<{ since: Record<string, number> }>(join(this.folder, UNUSED), () => true);
    return new Map(Object.entries((await read.catch(() => undefined))?.since ?? {}));
  }

  writeUnused(unused: Map<string, number>): Promise<void> {
    return writePrivate(join(this.folder, UNUSED), { since: Object.fromEntries(unused) });
  }

  #keysChangedAt(): Promise<string> {
    return onFile(this.tableKeyFile, async () => `${(await stat(this.tableKeyFile, { bigint: true })).ctimeNs}`);
  }

  async #save(changes: Partial<Stored>): Promise<void> {
    await this.lock.check();
    const stored = { ...this.#stored, ...changes };
    if (!this.#isCopy) stored.keysChangedAt = await this.#keysChangedAt();
    await writePrivate(join(this.folder, PUBLISHER), stored);
    this.#stored = stored;
  }
}
