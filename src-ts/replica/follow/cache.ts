// A follower's own copy of a published folder, so that a restart downloads nothing. It is checked like any source.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isTemporary, removeFiles, replaceFile } from '../../files/atomic.js';
import { onFile } from '../../files/disk.js';
import { encodePointer, FILES, isHash, POINTER, type Pointer, pathOf } from '../format/files.js';
import { mapParts, partOf } from '../store/encode.js';
import type { Step } from '../store/history.js';
import type { Version } from '../store/version.js';
import { folderSource, type Source } from './sources.js';

export class Cache {
  readonly source: Source;
  readonly #folder: string;
  readonly #onFailure: (error: unknown) => void;
  /** The files that the newest version rests on. */
  #needed = new Set<string>();
  #hasUnneeded = false;
  /** A cache that cannot be written is reported once for each version, and serving goes on without it. */
  #failure: unknown;

  constructor(folder: string, onFailure: (error: unknown) => void) {
    this.source = folderSource(folder);
    this.#folder = folder;
    this.#onFailure = onFailure;
  }

  async store(hash: string, bytes: Uint8Array): Promise<void> {
    const files = join(this.#folder, FILES);
    try {
      await onFile(files, () => mkdir(files, { recursive: true }));
      await replaceFile(join(this.#folder, pathOf(hash)), bytes);
    } catch (error) {
      this.#failure = error;
    }
  }

  /** Notes the files of a version that was read whole. */
  keepOnly(files: Iterable<string>): void {
    this.#needed = new Set(files);
    this.#hasUnneeded = true;
  }

  /** Notes an update. If it is a base too, its parts were not downloaded, so they are cut from memory. */
  async keepUpdate({ file, metadataFile, parts }: Step, { snapshot }: Version): Promise<void> {
    if (parts.length > 0) {
      await mapParts(snapshot, async (part, i) => {
        if (!this.#needed.has(parts[i])) await this.store(parts[i], partOf(snapshot, part));
        return parts[i];
      });
      this.keepOnly(parts);
    }
    this.#needed.add(file).add(metadataFile);
  }

  /** Call this once the pointer's version is verified. */
  async commit(pointer: Pointer): Promise<void> {
    try {
      await replaceFile(join(this.#folder, POINTER), encodePointer(pointer));
      if (this.#hasUnneeded) {
        const unneeded = (name: string) => isTemporary(name) || (isHash(name) && !this.#needed.has(name));
        await removeFiles(join(this.#folder, FILES), unneeded);
        this.#hasUnneeded = false;
      }
    } catch (error) {
      this.#failure ??= error;
    }
    if (this.#failure) this.#onFailure(this.#failure);
    this.#failure = undefined;
  }
}
