// A local copy in the application's store, as docs/spec/published.md gives it. A store that fails costs only a download.
import type { CopyStore } from '../../../lookup/types.js';
import { equalVartime } from '../../../util/bytes.js';
import type { Scope } from '../../../util/scope.js';
import type { Hasher } from '../../../util/xof.js';
import { partsAt, partsOf } from '../../format/files.js';
import { decodeManifest, type Manifest, metadataHashOf, versionOf } from '../../format/manifest.js';
import { shapeOfHalf } from '../../format/shape.js';
import { Draft, type Machine, type Snapshot } from '../../store/snapshot.js';
import type { Version } from '../../store/version.js';

/** A copy is kept in pieces of about this size, so that an update rewrites few bytes. */
const PIECE_BYTES = 2 ** 18;

/** The version that a store claims to hold. Its metadata is missing if that was lost. */
type Described = Pick<Version, 'version' | 'manifest' | 'manifestBytes'> & { metadata: Uint8Array | undefined };

export class StoredCopy {
  readonly #kernels: Hasher;
  readonly #store: CopyStore;
  readonly #name: string;

  constructor(kernels: Hasher, store: CopyStore, name: string) {
    this.#kernels = kernels;
    this.#store = store;
    this.#name = name;
  }

  async describe(): Promise<Described | undefined> {
    try {
      const manifestBytes = await this.#get('manifest');
      if (!manifestBytes) return undefined;
      const [manifest, kept] = [decodeManifest(manifestBytes), (await this.#get('metadata')) ?? new Uint8Array()];
      const metadata = equalVartime(metadataHashOf(this.#kernels, kept), manifest.metadataHash) ? kept : undefined;
      return { version: versionOf(this.#kernels, manifestBytes), manifest, manifestBytes, metadata };
    } catch {
      return undefined;
    }
  }

  /** The stored buckets, unless some are missing. The caller must compare their roots with a manifest's. */
  async read(manifest: Manifest, machine: Machine, scope: Scope | undefined): Promise<Snapshot | undefined> {
    const draft = new Draft(manifest, machine);
    for (const [i, { half, first, count }] of partsOf(manifest, PIECE_BYTES).entries()) {
      const piece = await this.#get(i);
      scope?.check();
      if (piece?.length !== count * shapeOfHalf(manifest, half).bucketBytes) return undefined;
      // A half of a local copy is always one segment.
      draft.views(half, first, count)[0].set(piece);
    }
    return draft.seal(scope);
  }

  /** Writes the pieces that differ, and the manifest last. Another page may have stored a later version, which stays. */
  async save({ version, manifest, manifestBytes, metadata, snapshot, update }: Version): Promise<void> {
    const stored = await this.describe();
    const isStored = stored?.version === version && update !== undefined && stored.metadata !== undefined;
    if (isStored || (stored && stored.manifest.sequence > manifest.sequence)) return;
    const pieces = partsOf(manifest, PIECE_BYTES);
    const changed =
      update && update.from === stored?.version ? partsAt(pieces, manifest, update.positions) : pieces.keys();
    const storedPieces = stored ? partsOf(stored.manifest, PIECE_BYTES).length : 0;
    try {
      for (let i = pieces.length; i < storedPieces; i++) await this.#store.delete(`${this.#name}/${i}`);
      for (const i of changed) await this.#set(i, snapshot.read(pieces[i].half, pieces[i].first, pieces[i].count));
      if (!stored?.metadata || !equalVartime(stored.metadata, metadata))
        await this.#set('metadata', new Uint8Array(metadata));
      await this.#set('manifest', manifestBytes.slice());
    } catch {
      // The copy in memory is good, so a store that is full must not fail the lookup.
    }
  }

  async #get(piece: number | string): Promise<Uint8Array | undefined> {
    try {
      return await this.#store.get(`${this.#name}/${piece}`);
    } catch {
      return undefined;
    }
  }

  #set(piece: number | string, bytes: Uint8Array): unknown {
    return this.#store.set(`${this.#name}/${piece}`, bytes);
  }
}
