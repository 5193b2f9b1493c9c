// A follower's own copy of a published folder, so that a restart downloads nothing. It is checked like any source.
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isTemporary, removeFiles, replaceFile } from '../../files/atomic.js';
import { onFile } from '../../files/disk.js';
import { encodePointer, FILES, isHash, POINTER, type Pointer, pathOf } from '../format/files.js';
import type { ReadFile, Step } from '../store/reader.js';
import type { Version } from '../store/version.js';
import { writeParts } from '../store/writer.js';
import { checkSignature } from './signature.js';
import { folderSource, readChecked, readPointer } from './sources.js';

export class Cache {
  readonly #root: string;
  #folder: string;
  /** The files that the newest version rests on. */
  #needed = new Set<string>();
  #hasUnneeded = false;
  /** A cache that cannot be written is reported once for each version, and serving goes on without it. */
  #failure: unknown;

  /** Replicas share `root`. A publisher's lies in the folder that is named for the key that signed it. */
  constructor(root: string, name: string) {
    this.#root = root;
    this.#folder = join(root, name);
  }

  /** Finds the last pointer that was committed under any of these keys, and goes on in its folder. */
  async readPointer(publisherKeys: readonly string[]): Promise<Pointer | undefined> {
    let last: Pointer | undefined;
    for (const key of publisherKeys) {
      try {
        const pointer = await readPointer(folderSource(join(this.#root, key)));
        checkSignature(pointer, key);
        if (!last || pointer.sequence > last.sequence) [last, this.#folder] = [pointer, join(this.#root, key)];
      } catch {
        // A missing or damaged pointer costs only a download.
      }
    }
    return last;
  }

  /** Reads from the cache first, and keeps what it has to read from the source. */
  before(source: ReadFile): ReadFile {
    return (hash, limit) =>
      readChecked(folderSource(this.#folder), hash, limit).catch(async () => {
        const bytes = await source(hash, limit);
        await this.#store(hash, bytes);
        return bytes;
      });
  }

  /** Notes the files of a version that was read whole. */
  keepOnly(files: Iterable<string>): void {
    this.#needed = new Set(files);
    this.#hasUnneeded = true;
  }

  /** Notes an update. If it is a base too, the parts that are held were not downloaded, so they are cut from memory. */
  async keepUpdate({ file, metadataFile, parts }: Step, { snapshot }: Version, held: string[]): Promise<void> {
    if (held.length > 0) {
      await writeParts(snapshot, held, (hash, contents) => this.#needed.has(hash) || this.#store(hash, contents()));
    }
    if (parts.length > 0) this.keepOnly(held);
    this.#needed.add(file).add(metadataFile);
  }

  /** Call this once the pointer's version is verified. It rejects if anything of that version could not be kept. */
  async commit(pointer: Pointer, signer?: string): Promise<void> {
    const failure = this.#failure;
    this.#failure = undefined;
    if (signer) await this.#moveTo(join(this.#root, signer));
    await replaceFile(join(this.#folder, POINTER), encodePointer(pointer));
    if (this.#hasUnneeded) {
      const unneeded = (name: string) => isTemporary(name) || (isHash(name) && !this.#needed.has(name));
      await removeFiles(join(this.#folder, FILES), unneeded);
      this.#hasUnneeded = false;
    }
    if (failure) throw failure;
  }

  /** The folder follows a new signing key, so that it is still found once the old key is no longer given. */
  async #moveTo(folder: string): Promise<void> {
    if (folder === this.#folder) return;
    await onFile(folder, () => rm(folder, { recursive: true, force: true }).then(() => rename(this.#folder, folder)));
    this.#folder = folder;
  }

  async #store(hash: string, bytes: Uint8Array): Promise<void> {
    const files = join(this.#folder, FILES);
    try {
      await onFile(files, () => mkdir(files, { recursive: true }));
      await replaceFile(join(this.#folder, pathOf(hash)), bytes);
    } catch (error) {
      this.#failure = error;
    }
  }
}
