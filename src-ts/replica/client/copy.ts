// A receiver's local copy of a replica, which takes the helper's place. What it reads, and when, depends on no key.

import type { CopyStore, Progress } from '../../lookup/types.js';
import { concat, equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import type { Hasher } from '../../util/xof.js';
import { decodePointer, MAX_POINTER_BYTES, POINTER, partAt, partsOf, pathOf } from '../format/files.js';
import { bytesOfShape, decodeManifest, type Manifest, versionOf } from '../format/manifest.js';
import { HALVES } from '../format/shape.js';
import { hashEachWith, itemAt } from '../format/tree-hash.js';
import { changesOf, History, haveOneShape, type Step, wrongRoots } from '../store/history.js';
import { MerkleTree } from '../store/merkle.js';

export const MAX_COPY_BYTES = 2 ** 30;
/** A copy is kept in pieces of about this size, so that an update rewrites few bytes. */
const PIECE_BYTES = 2 ** 18;

export interface Held {
  version: string;
  manifest: Manifest;
  manifestBytes: Uint8Array;
  metadata: Uint8Array;
}

interface Contents {
  halves: Uint8Array[];
  trees: MerkleTree[];
}

export interface UpdateOptions {
  scope?: Scope;
  /** Hears of a download, in bytes. */
  onProgress?: (progress: Progress) => void;
}

const allocate = (manifest: Manifest): Uint8Array[] => HALVES.map(() => new Uint8Array(bytesOfShape(manifest) / 2));

const positionsOf = (steps: Step[]): number[] => steps.flatMap(({ update }) => [...(update?.positions ?? [])]);

export class Copy {
  readonly #kernels: Hasher;
  readonly #name: string;
  readonly #store: CopyStore | undefined;
  readonly #oneAtATime = new Semaphore(1);
  #state: { held: Held; contents: Contents } | undefined;
  /** Whether the store has all of the version before the one that is being saved. */
  #storeIsCurrent = false;

  constructor(kernels: Hasher, { name, store }: { name: string; store?: CopyStore }) {
    this.#kernels = kernels;
    this.#name = name;
    this.#store = store;
  }

  /** The version that `bucketsAt` reads. Both change in one step. */
  get held(): Held | undefined {
    return this.#state?.held;
  }

  /** The buckets at two positions for each lookup, end to end. */
  bucketsAt(positions: Uint32Array): Uint8Array {
    if (!this.#state) throw new OtError('CLOSED', 'there is no copy yet');
    const { held, contents } = this.#state;
    return concat(Array.from(positions, (at, i) => itemAt(contents.halves[i & 1], at, held.manifest.bucketBytes)));
  }

  /**
   * Brings the copy to the newest version of an offer, which `read` reads. After a failure the copy is as it was.
   * @throws {@link OtError} `INTEGRITY` for wrong files, `NOT_FOUND` for missing ones, and `LIMIT` past 1 GiB.
   */
  update(read: (fileName: string, limit: number) => Promise<Uint8Array>, options: UpdateOptions = {}): Promise<Held> {
    return this.#oneAtATime.run(async () => {
      const pointer = decodePointer(await read(POINTER, MAX_POINTER_BYTES));
      if (pointer.name !== this.#name)
        throw new OtError('INTEGRITY', 'the copy on offer is of another table', 'sender');
      if (this.held && pointer.sequence <= this.held.manifest.sequence) return this.held;

      const history = new History(this.#kernels, (hash, limit) => {
        options.scope?.check();
        return read(pathOf(hash), limit);
      });
      const head = await history.head(pointer);
      if (bytesOfShape(head.manifest) > MAX_COPY_BYTES) throw new OtError('LIMIT', 'a local copy holds at most 1 GiB');
      const { version, manifest, manifestBytes } = head;
      const sameMetadata = this.held && equalVartime(this.held.manifest.metadataHash, manifest.metadataHash);
      const metadata = (sameMetadata && this.held?.metadata) || (await history.metadata(head));
      const held = { version, manifest, manifestBytes, metadata };

      const updates = await (this.#state
        ? this.#patch(history, head, held, options)
        : this.#restore(history, head, held, options));
      if (!updates) await this.#download(history, head, held, options);
      await this.#save(updates && positionsOf(updates));
      return held;
    }, options.scope);
  }

  /** Updates the copy in memory by the changed buckets. Resolves with the updates, or undefined if there are none. */
  async #patch(history: History, head: Step, held: Held, { scope }: UpdateOptions): Promise<Step[] | undefined> {
    const { held: before, contents } = this.#state as { held: Held; contents: Contents };
    const updates = await history.updatesSince(before, head, bytesOfShape(head.manifest));
    if (!updates) return undefined;
    const latest = HALVES.map(() => new Map<number, Uint8Array>());
    for (const step of updates) for (const { half, index, bytes } of changesOf(step)) latest[half].set(index, bytes);

    const changes = [];
    for (const half of HALVES) {
      const indices = Uint32Array.from(latest[half].keys()).sort();
      const buckets = concat(Array.from(indices, (index) => latest[half].get(index) as Uint8Array));
      changes.push({ indices, buckets, tree: await contents.trees[half].plan(indices, buckets, scope) });
    }
    if (!equalVartime(concat(changes.map(({ tree }) => tree.root)), head.manifest.roots)) throw wrongRoots();

    const { bucketBytes } = head.manifest;
    for (const [half, { indices, buckets, tree }] of changes.entries()) {
      for (const [i, index] of indices.entries())
        contents.halves[half].set(itemAt(buckets, i, bucketBytes), index * bucketBytes);
      contents.trees[half].apply(tree);
    }
    this.#state = { held, contents };
    return updates;
  }

  /**
   * Reads the stored copy, lays the updates over it, and only then verifies it. So a save that was cut short does no
   * harm: the buckets that it had written are written again.
   */
  async #restore(history: History, head: Step, held: Held, { scope }: UpdateOptions): Promise<Step[] | undefined> {
    const stored = await this.#storedVersion();
    if (!stored || !haveOneShape(stored.manifest, head.manifest)) return undefined;
    const updates =
      stored.version === head.version ? [] : await history.updatesSince(stored, head, bytesOfShape(head.manifest));
    if (!updates) return undefined;

    const { bucketBytes } = head.manifest;
    const halves = allocate(head.manifest);
    for (const [i, { half, first, count }] of partsOf(head.manifest, PIECE_BYTES).entries()) {
      const piece = await this.#get(i);
      if (piece?.length !== count * bucketBytes) return undefined;
      halves[half].set(piece, first * bucketBytes);
      scope?.check();
    }
    for (const step of updates)
      for (const { half, index, bytes } of changesOf(step)) halves[half].set(bytes, index * bucketBytes);
    this.#storeIsCurrent = await this.#adopt(halves, held, scope);
    return this.#storeIsCurrent ? updates : undefined;
  }

  async #download(history: History, head: Step, held: Held, { scope, onProgress }: UpdateOptions): Promise<void> {
    const halves = allocate(head.manifest);
    await history.download(
      head,
      (half, index, bytes) => halves[half].set(bytes, index * bytes.length),
      (done, total) => onProgress?.({ phase: 'download', done, total }),
    );
    if (!(await this.#adopt(halves, held, scope))) throw wrongRoots();
  }

  /** Makes these halves the copy, if they hash to the version. */
  async #adopt(halves: Uint8Array[], held: Held, scope: Scope | undefined): Promise<boolean> {
    const trees: MerkleTree[] = [];
    for (const half of halves)
      trees.push(await MerkleTree.of(hashEachWith(this.#kernels), half, held.manifest.bucketBytes, scope));
    if (!equalVartime(concat(trees.map(({ root }) => root)), held.manifest.roots)) return false;
    this.#state = { held, contents: { halves, trees } };
    return true;
  }

  async #get(piece: number | 'manifest'): Promise<Uint8Array | undefined> {
    try {
      return await this.#store?.get(`${this.#name}/${piece}`);
    } catch {
      return undefined;
    }
  }

  async #storedVersion(): Promise<{ version: string; manifest: Manifest } | undefined> {
    const bytes = await this.#get('manifest');
    try {
      return bytes && { manifest: decodeManifest(bytes), version: versionOf(this.#kernels, bytes) };
    } catch {
      return undefined;
    }
  }

  /** Writes the pieces that hold these buckets, or all of them, and the manifest last. */
  async #save(positions: number[] | undefined): Promise<void> {
    const [store, state] = [this.#store, this.#state];
    if (!store || !state) return;
    const { manifest, manifestBytes } = state.held;
    const pieces = partsOf(manifest, PIECE_BYTES);
    const changed =
      this.#storeIsCurrent && positions ? new Set(positions.map((at) => partAt(pieces, manifest, at))) : pieces.keys();
    const stored = await this.#storedVersion();
    const storedPieces = stored ? partsOf(stored.manifest, PIECE_BYTES).length : 0;
    this.#storeIsCurrent = false;
    try {
      for (let i = pieces.length; i < storedPieces; i++) await store.delete(`${this.#name}/${i}`);
      for (const i of changed) {
        const { half, first, count } = pieces[i];
        const bytes = state.contents.halves[half].slice(
          first * manifest.bucketBytes,
          (first + count) * manifest.bucketBytes,
        );
        await store.set(`${this.#name}/${i}`, bytes);
      }
      await store.set(`${this.#name}/manifest`, manifestBytes.slice());
      this.#storeIsCurrent = true;
    } catch {
      // The copy in memory is good, so a store that is full must not fail the lookup. The next save writes everything.
    }
  }
}
