// The public folder, as its publisher writes and tidies it.
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isTemporary, removeFiles, replaceFile, syncFolder } from '../../files/atomic.js';
import { ifMissing, onFile } from '../../files/disk.js';
import { OtError } from '../../util/errors.js';
import type { Work } from '../../util/work.js';
import type { Hasher } from '../../util/xof.js';
import { loadMachine } from '../build/machine.js';
import type { MachineOptions } from '../build/tools.js';
import { checkSignature } from '../follow/signature.js';
import { folderSource, readChecked } from '../follow/sources.js';
import {
  decodePointer,
  encodePointer,
  FILES,
  isHash,
  MAX_POINTER_BYTES,
  POINTER,
  type Pointer,
  pathOf,
} from '../format/files.js';
import { bytesOfShape } from '../format/manifest.js';
import { type Foundation, Reader, weightOf } from '../store/reader.js';
import type { Version } from '../store/version.js';
import { writeVersion } from '../store/writer.js';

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

export class Folder {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  /** Makes the folder if it is missing, and removes what a killed publisher left half written. */
  async prepare(): Promise<void> {
    const files = join(this.#path, FILES);
    await onFile(files, () => mkdir(files, { recursive: true }));
    for (const folder of [this.#path, files]) await removeFiles(folder, isTemporary);
  }

  /**
   * The folder's pointer, unless it is missing or damaged.
   * @throws {@link OtError} `BAD_TABLE` if it is another publisher's, whose files a clean-up would remove.
   */
  async readPointer(publisherKey: string): Promise<Pointer | undefined> {
    let pointer: Pointer;
    try {
      pointer = decodePointer(await folderSource(this.#path).read(POINTER, MAX_POINTER_BYTES));
    } catch (error) {
      return (error as OtError).code === 'INTEGRITY' ? undefined : ifMissing(error);
    }
    try {
      checkSignature(pointer, publisherKey);
    } catch {
      const advice = 'give the state that published it, or another folder';
      throw new OtError('BAD_TABLE', `${this.#path}: holds a replica that another key signed; ${advice}`);
    }
    return pointer;
  }

  /** Resolves with the bytes written. */
  async writePointer(pointer: Pointer): Promise<number> {
    const bytes = encodePointer(pointer);
    await replaceFile(join(this.#path, POINTER), bytes);
    return bytes.length;
  }

  sync(): Promise<void> {
    return syncFolder(this.#path);
  }

  /** Reads a version back, and trusts the folder no more than a follower does. */
  async load(pointer: Pointer, kernels: Hasher, machine: MachineOptions): Promise<Written> {
    const source = folderSource(this.#path);
    const reader = new Reader(kernels, await loadMachine(machine), (hash, limit) => readChecked(source, hash, limit));
    return { ...(await reader.download(await reader.head(pointer))), file: pointer.file, signature: pointer.signature };
  }

  /** Writes the files that a version needs beyond those of `last`. `added` gets each one's size, even if this fails. */
  async write(version: Version, last: Written | undefined, added: Map<string, number>, work: Work): Promise<Written> {
    const total = bytesOfShape(version.manifest);
    const updateWeight = (last?.updateWeight ?? 0) + weightOf(version);
    const updates = (last?.updates ?? 0) + 1;
    const isDue = updates > MAX_UPDATES || updateWeight > Math.max(UPDATE_SHARE * total, MIN_UPDATE_WEIGHT);
    const isBase = !last || !version.update || isDue;
    let done = 0;
    const put = async (hash: string, contents: () => Uint8Array): Promise<void> => {
      const bytes = contents();
      if (!last?.files.has(hash) && !added.has(hash)) {
        added.set(hash, bytes.length);
        await replaceFile(join(this.#path, pathOf(hash)), bytes);
      }
      done += bytes.length;
      if (isBase) await work.step('write', Math.min(done, total), total);
    };
    const { file, metadataFile, parts } = await writeVersion(version, { previous: last, base: isBase }, put);
    await syncFolder(join(this.#path, FILES));
    const files = new Set(isBase ? parts : last.files).add(file).add(metadataFile);
    return { version, file, files, ...(isBase ? { updates: 0, updateWeight: 0 } : { updates, updateWeight }) };
  }

  /** The hashes of all the files that are there. Nothing with another kind of name is ever removed. */
  async list(): Promise<string[]> {
    const files = join(this.#path, FILES);
    return (await onFile(files, () => readdir(files))).filter(isHash);
  }

  remove(hash: string): Promise<void> {
    const path = join(this.#path, pathOf(hash));
    return onFile(path, () => rm(path, { force: true }));
  }
}
