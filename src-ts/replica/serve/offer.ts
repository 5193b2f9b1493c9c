// A sender offers what it serves in the form of a published folder, so that a helper or a local copy can follow it.
// The files are cut from the snapshots when they are asked for, so an offer holds no second copy.
import { OtError } from '../../util/errors.js';
import { Semaphore } from '../../util/semaphore.js';
import { encodePointer, POINTER, partsAt, partsOf, pathOf } from '../format/files.js';
import type { Version } from '../store/version.js';
import { type WriteOptions, writeVersion } from '../store/writer.js';
import type { Versions } from './versions.js';

interface Offered {
  /** The hash of the version's own file. */
  file: string;
  /** Empty unless it is a base. */
  parts: string[];
  /** How to make each file that was named for this version, by path. */
  makers: Map<string, () => Uint8Array>;
}

export class Offer {
  readonly #versions: Versions;
  /** What is offered for a version is forgotten with that version. */
  readonly #offered = new WeakMap<Version, Offered>();
  readonly #oneAtATime = new Semaphore(1);

  constructor(versions: Versions) {
    this.#versions = versions;
  }

  /** @throws {@link OtError} `NOT_FOUND` for a file of no version that is served. */
  async read(fileName: string): Promise<Uint8Array> {
    if (this.#versions.newest?.workers) {
      throw new OtError('UNSUPPORTED', 'this sender holds no buckets, so follow the publisher in its place', 'sender');
    }
    if (fileName === POINTER) return this.#oneAtATime.run(() => this.#pointer());
    for (const version of this.#versions.list) {
      const make = this.#offered.get(version)?.makers.get(fileName);
      if (make) return make();
    }
    throw new OtError('NOT_FOUND', 'that file belongs to no version that is served', 'sender');
  }

  async #pointer(): Promise<Uint8Array> {
    // The newest version, and those that lead to it by updates, newest first.
    const list = this.#versions.list;
    const run = list.slice(0, 1 + list.findIndex(({ update }, i) => !update || update.from !== list[i + 1]?.version));
    if (run.length === 0) throw new OtError('NOT_FOUND', 'no version is served yet', 'sender');

    for (let i = run.length - 1; i >= 0; i--) {
      if (!this.#offered.has(run[i])) await this.#offer(run[i], run[i + 1], { base: false });
    }
    // A download must end before its base is dropped, so the base is kept among the newer half of the versions.
    const base = run.findIndex((version) => this.#offered.get(version)?.parts.length);
    if (base < 0 || base >= run.length / 2)
      await this.#offer(run[0], run[1], { base: true, knownParts: this.#unchangedParts(run, base) });

    const { version, manifest } = run[0];
    return encodePointer({ ...manifest, version, file: (this.#offered.get(run[0]) as Offered).file });
  }

  /** The hashes of those parts of the newest version that are as they were in `run[base]`. */
  #unchangedParts(run: Version[], base: number): (string | undefined)[] {
    const { manifest } = run[0];
    const parts = partsOf(manifest);
    const known: (string | undefined)[] = [...(this.#offered.get(run[base])?.parts ?? [])];
    const changed = run.slice(0, base).flatMap(({ update }) => [...(update?.positions ?? [])]);
    for (const part of partsAt(parts, manifest, changed)) known[part] = undefined;
    return known;
  }

  /** A version that becomes a base gets a second file. Its first stays on offer, since a reader may be about to ask. */
  async #offer(version: Version, before: Version | undefined, options: WriteOptions): Promise<void> {
    const previous = before && this.#offered.get(before);
    const makers = this.#offered.get(version)?.makers ?? new Map();
    const files = await writeVersion(version, { ...options, previous }, (hash, make) => makers.set(pathOf(hash), make));
    this.#offered.set(version, { ...files, makers });
  }
}
