// A receiver's local copy of a replica, which takes the helper's place. What it reads, and when, depends on no key.
import type { CopyStore, Progress } from '../../../lookup/types.js';
import { concat, equalVartime } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import type { Scope } from '../../../util/scope.js';
import { Semaphore } from '../../../util/semaphore.js';
import type { Hasher } from '../../../util/xof.js';
import { decodePointer, MAX_POINTER_BYTES, POINTER, pathOf } from '../../format/files.js';
import { bytesOfShape } from '../../format/manifest.js';
import { hashEachWith } from '../../format/tree-hash.js';
import { Reader, type Step } from '../../store/reader.js';
import type { Machine } from '../../store/snapshot.js';
import type { Version } from '../../store/version.js';
import { StoredCopy } from './stored-copy.js';

export const MAX_COPY_BYTES = 2 ** 30;

export interface UpdateOptions {
  scope?: Scope;
  /** Hears of a download, in bytes. */
  onProgress?: (progress: Progress) => void;
}

interface CopyOptions {
  name: string;
  store?: CopyStore;
  /** Whether only a version that the offer names will do. A stored copy has no signature to show. */
  signedOnly?: boolean;
}

export class Copy {
  readonly #kernels: Hasher;
  readonly #machine: Machine;
  readonly #name: string;
  readonly #stored: StoredCopy | undefined;
  readonly #signedOnly: boolean;
  readonly #oneAtATime = new Semaphore(1);
  #held: Version | undefined;

  constructor(kernels: Hasher, { name, store, signedOnly = false }: CopyOptions) {
    this.#kernels = kernels;
    this.#machine = {
      threads: 1,
      limit: { bytes: MAX_COPY_BYTES, of: 'a local copy, which holds at most 1 GiB' },
      allocate: (length) => new Uint8Array(length),
      hashEach: hashEachWith(kernels),
    };
    this.#name = name;
    this.#signedOnly = signedOnly;
    this.#stored = store && new StoredCopy(kernels, store, name);
  }

  /** The version that `bucketsAt` reads. It never goes back, even from one visit to the next. */
  get held(): Version | undefined {
    return this.#held;
  }

  /** The buckets at two positions for each lookup, end to end. */
  bucketsAt(positions: Uint32Array, onShelf = false): Uint8Array {
    if (!this.#held) throw new OtError('CLOSED', 'there is no copy yet');
    const { snapshot } = this.#held;
    return concat(Array.from(positions, (at, i) => snapshot.read((onShelf ? 2 : 0) + (i & 1), at)));
  }

  /**
   * Brings the copy to the newest version of an offer, which `read` reads. After a failure the copy is as it was.
   * @throws {@link OtError} `INTEGRITY` for wrong files, `NOT_FOUND` for missing ones, `LIMIT` past 1 GiB, and
   * `TABLE_CHANGED` if the offer is older than a stored copy that cannot be used in its place.
   */
  update(
    read: (fileName: string, limit: number) => Promise<Uint8Array>,
    { scope, onProgress }: UpdateOptions = {},
  ): Promise<Version> {
    return this.#oneAtATime.run(async () => {
      const pointer = decodePointer(await read(POINTER, MAX_POINTER_BYTES));
      if (pointer.name !== this.#name) {
        throw new OtError('INTEGRITY', 'the copy on offer is of another table', 'sender');
      }
      const held = this.#held;
      if (held && pointer.sequence <= held.manifest.sequence) return held;

      const reader = new Reader(this.#kernels, this.#machine, (hash, limit) => read(pathOf(hash), limit), scope);
      const head = await reader.head(pointer);
      const report = (done: number, total: number) => onProgress?.({ phase: 'download', done, total });
      const updates = held && (await reader.updatesSince(held, head, bytesOfShape(head.manifest)));
      const updated = held ? updates && reader.update(held, updates, head) : this.#restore(reader, head, scope);
      const version = (await updated) ?? (await reader.download(head, report)).version;
      this.#held = version;
      await this.#stored?.save(version);
      return version;
    }, scope);
  }

  /**
   * Reads the stored copy, lays the updates over it, and only then verifies it. So a save that was cut short does no
   * harm: the buckets that it had written are written again.
   */
  async #restore(reader: Reader, head: Step, scope: Scope | undefined): Promise<Version | undefined> {
    const stored = await this.#stored?.describe();
    if (!stored) return undefined;
    const readBuckets = () => this.#stored?.read(stored.manifest, this.#machine, scope);

    if (stored.manifest.sequence > head.manifest.sequence) {
      // One of several senders may lag. Only the same table key shows that the stored copy is of its table.
      const { manifest, metadata } = stored;
      const usable = !this.#signedOnly && equalVartime(manifest.publicKey, head.manifest.publicKey);
      const snapshot = usable ? await readBuckets() : undefined;
      if (metadata && snapshot?.matches(manifest)) {
        return { ...stored, metadata, snapshot, update: { from: stored.version, positions: new Uint32Array() } };
      }
      const remedy = 'if the table was set back on purpose, empty the copyStore';
      throw new OtError(
        'TABLE_CHANGED',
        `the sender offers an older version than the stored copy; ${remedy}`,
        'sender',
      );
    }

    const updates = await reader.updatesSince(stored, head, bytesOfShape(head.manifest));
    const snapshot = updates && (await readBuckets());
    if (!snapshot) return undefined;
    return reader.update({ ...stored, snapshot }, updates, head).catch((error) => {
      if (error?.code === 'INTEGRITY') return undefined;
      throw error;
    });
  }
}
