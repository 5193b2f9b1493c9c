// A replica that was built in this process. It has no name or version until a sender serves it.
import type { Records } from '../../records/collector.js';
import type { Work } from '../../util/work.js';
import type { Hasher } from '../../util/xof.js';
import { makeVersion, type Version } from '../store/version.js';
import { changesNothing, type Rebuilding, type Rebuilt, rebuild } from './rebuild.js';
import type { Tools } from './tools.js';

export class Built {
  readonly contents: Rebuilt;
  readonly #kernels: Hasher;
  /** The version that it was last served as. */
  #served: Version | undefined;

  private constructor(contents: Rebuilt, kernels: Hasher) {
    this.contents = contents;
    this.#kernels = kernels;
  }

  /** In place of `last`, the table keeps its key where that is safe. If nothing differs, the result is `last` itself. */
  static async of(records: Records, how: Rebuilding, tools: Tools, work: Work, last?: Built): Promise<Built> {
    const version = last ? last.#served : undefined;
    const contents = await rebuild(records, last && { ...last.contents, version }, how, tools, work);
    return last && version && changesNothing(version, contents) ? last : new Built(contents, tools.kernels);
  }

  /**
   * The version to serve after `last`, or without one, after that sequence. It stays the same where it can, so that two
   * senders in one process agree.
   */
  versionFor(name: string, last: Version | undefined, after: number): Version {
    const [served, lastSequence] = [this.#served, last?.manifest.sequence ?? after];
    if (served?.manifest.name === name && (served === last || served.manifest.sequence > lastSequence)) return served;
    this.#served = makeVersion(this.#kernels, this.contents, name, lastSequence);
    return this.#served;
  }
}
