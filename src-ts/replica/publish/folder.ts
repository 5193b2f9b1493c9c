// The public folder, as its publisher writes and tidies it.
import { type Stats, statSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isTemporary, removeFiles, replaceFile, syncFolder } from '../../files/atomic.js';
import { ifMissing, onFile } from '../../files/disk.js';
import { Lock } from '../../files/lock.js';
import { equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Work } from '../../util/work.js';

import { loadMachine } from '../build/machine.js';
import type { Tools } from '../build/tools.js';

import { checkSignature } from '../follow/signature.js';
import { folderSource, readChecked } from '../follow/sources.js';
import {
  decodePointer,
  encodePointer,
  FILES,
  isHash,
  MAX_POINTER_BYTES,
  MAX_VERSION_FILE_BYTES,
  POINTER,
  type Pointer,
  pathOf,
} from '../format/files.js';
import { bytesOfShape } from '../format/manifest.js';
import { isSharded } from '../format/shape.js';
import { portionOf } from '../store/portion.js';
import { type Foundation, Reader, weightOf } from '../store/reader.js';
import type { Version } from '../store/version.js';
import { type VersionFiles, writeVersion } from '../store/writer.js';

/** A version becomes a base once the updates since the last base weigh more than this share of the replica. */
const UPDATE_SHARE = 1 / 4;
/** Below this weight, updates are cheap to read whatever the replica's size. */
const MIN_UPDATE_WEIGHT = 2 ** 20;
/** A server that starts reads the updates one after another, so their number is bounded too. */
const MAX_UPDATES = 4096;

/** A version whose files are all in the folder. */
export interface Written extends Foundation {
  version: Version;
  /** The hash of the version's own file. */
  file: string;
  /** That of the pointer that named it. */
  signature?: string;
}

/** Whether the version after `last` should be a base. Whoever reads one shard reads all the updates, so they may weigh no more. */
export function isBaseDue({ version: { manifest }, updates, updateWeight }: Written, nextWeight = 0): boolean {
  const most = bytesOfShape(manifest) * Math.min(UPDATE_SHARE, 1 / (manifest.shards ?? 1));
  return updates >= MAX_UPDATES || updateWeight + nextWeight > Math.max(most, MIN_UPDATE_WEIGHT);
}

export function isSignedBy(pointer: Pointer, publisherKeys: string | string[]): boolean {
  try {
    checkSignature(pointer, publisherKeys);
    return true;
  } catch {
    return false;
  }
}

export class Folder {
  readonly #path: string;
  #lock: Lock | undefined;
  /** The size and date that each file had when its contents were last known to be right. */
  readonly #stamps = new Map<string, string | undefined>();
  /** The pointer that was last written. Each update reads it back twice, and need not check its signature. */
  #ownPointer: Uint8Array | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** Makes the folder if it is missing, and takes or renews its lock. */
  async claim(): Promise<void> {
    const files = join(this.#path, FILES);
    await onFile(files, () => mkdir(files, { recursive: true }));
    if (this.#lock) await this.#lock.renew();
    // Whoever uploads the folder must be able to read every file in it.
    else this.#lock = await Lock.acquire(join(this.#path, '.lock'), 'publisher', 0o666);
  }

  async release(): Promise<void> {
    await this.#lock?.release();
  }

  /** Removes what a killed publisher left half written. */
  async removeTemporaries(): Promise<void> {
    for (const folder of [this.#path, join(this.#path, FILES)]) await removeFiles(folder, isTemporary);
  }

  /**
   * The folder's pointer, unless it is missing or damaged.
   * @throws {@link OtError} `BAD_TABLE` if it is another publisher's, whose files a clean-up would remove.
   */
  async readPointer(publisherKeys: string[]): Promise<Pointer | undefined> {
    let pointer: Pointer;
    try {
      const bytes = await folderSource(this.#path).read(POINTER, MAX_POINTER_BYTES);
      pointer = decodePointer(bytes);
      if (this.#ownPointer && equalVartime(bytes, this.#ownPointer)) return pointer;
    } catch (error) {
      return (error as OtError).code === 'INTEGRITY' ? undefined : ifMissing(error);
    }
    if (isSignedBy(pointer, publisherKeys)) return pointer;
    const advice = 'give the state that published it, or another folder';
    throw new OtError('BAD_TABLE', `${this.#path}: holds a replica that another key signed; ${advice}`);
  }

  /** Whether all these files are there and right. It reads only those whose size or date has changed. */
  async has(hashes: Iterable<string>, work: Work): Promise<boolean> {
    for (const hash of hashes) {
      await work.pause();
      const stamp = this.#stampOf(hash);
      if (stamp && stamp === this.#stamps.get(hash)) continue;
      if (!(await this.#read(hash, MAX_VERSION_FILE_BYTES).catch(() => undefined))) return false;
    }
    return true;
  }

  sizeOf(hash: string): number {
    return this.#stat(hash)?.size ?? 0;
  }

  /** A version rests on thousands of files, and handing each call to a thread would take ten times as long. */
  #stat(hash: string): Stats | undefined {
    return statSync(join(this.#path, pathOf(hash)), { throwIfNoEntry: false });
  }

  #stampOf(hash: string): string | undefined {
    const stats = this.#stat(hash);
    return stats && `${stats.size} ${stats.mtimeMs}`;
  }

  #read = async (hash: string, limit: number): Promise<Uint8Array> => {
    const stamp = this.#stampOf(hash);
    const bytes = await readChecked(folderSource(this.#path), hash, limit);
    this.#stamps.set(hash, stamp);
    return bytes;
  };

  /** Resolves with the bytes written. */
  async writePointer(pointer: Pointer): Promise<number> {
    const bytes = encodePointer(pointer);
    await replaceFile(join(this.#path, POINTER), bytes);
    this.#ownPointer = bytes;
    return bytes.length;
  }

  sync(): Promise<void> {
    return syncFolder(this.#path);
  }

  /** Reads a version back, and trusts the folder no more than a follower does. Of shards, it reads that one or none. */
  async load(pointer: Pointer, tools: Tools, shard?: number): Promise<Written> {
    const [{ kernels }, machine] = [tools, await loadMachine(tools)];
    const head = await new Reader(kernels, machine, this.#read).head(pointer);
    const portion = isSharded(head.manifest) ? portionOf(kernels, shard ?? 'none') : undefined;
    const reader = new Reader(kernels, machine, this.#read, undefined, portion);
    return { ...(await reader.download(head)), file: pointer.file, signature: pointer.signature };
  }

  /** Writes a file unless `last` rests on it. `added` gets its size, even if this fails. */
  async put(hash: string, bytes: Uint8Array, last: Written | undefined, added: Map<string, number>): Promise<void> {
    if (last?.files.has(hash)) return;
    added.set(hash, bytes.length);
    await replaceFile(join(this.#path, pathOf(hash)), bytes);
    this.#stamps.set(hash, this.#stampOf(hash));
  }

  /** Writes the files that a version needs beyond those of `last`. `added` gets each one's size, even if this fails. */
  async write(version: Version, last: Written | undefined, added: Map<string, number>, work: Work): Promise<Written> {
    const total = bytesOfShape(version.manifest);
    const isBase = !last || !version.update || isBaseDue(last, weightOf(version));
    let done = 0;
    const put = async (hash: string, contents: () => Uint8Array): Promise<void> => {
      const bytes = contents();
      await this.put(hash, bytes, last, added);
      done += bytes.length;
      if (isBase) await work.step('write', Math.min(done, total), total);
    };
    return this.settle(version, await writeVersion(version, { previous: last, base: isBase }, put), last);
  }

  /** Makes the names of a version's new files last, and works out what the version rests on. */
  async settle(
    version: Version,
    { file, metadataFile, parts }: VersionFiles,
    last: Written | undefined,
  ): Promise<Written> {
    await syncFolder(join(this.#path, FILES));
    const own = [...parts, file, metadataFile];
    if (!last || parts.length > 0) return { version, file, files: new Set(own), updates: 0, updateWeight: 0 };
    const [updates, updateWeight] = [last.updates + 1, last.updateWeight + weightOf(version)];
    return { version, file, files: new Set([...last.files, ...own]), updates, updateWeight };
  }

  /** The hashes of all the files that are there. Nothing with another kind of name is ever removed. */
  async list(): Promise<string[]> {
    const files = join(this.#path, FILES);
    return (await onFile(files, () => readdir(files))).filter(isHash);
  }

  remove(hash: string): Promise<void> {
    const path = join(this.#path, pathOf(hash));
    this.#stamps.delete(hash);
    return onFile(path, () => rm(path, { force: true }));
  }
}
