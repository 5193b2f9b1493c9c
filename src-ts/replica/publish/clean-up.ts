// Removes files and table keys an hour after their last use, so that a slow follower or a stale cache still finds them.
import { toHex } from '../../util/bytes.js';
import type { VoprfKey } from '../../voprf/server.js';
import type { Folder } from './folder.js';
import type { State } from './state.js';

export const KEEP_MS = 3_600_000;

export class CleanUp {
  readonly #folder: Folder;
  readonly #state: State;
  /** When each file or key was first found unused, by its name or its public half. */
  #since: Map<string, number>;

  constructor(folder: Folder, state: State, since: Map<string, number>) {
    this.#folder = folder;
    this.#state = state;
    this.#since = since;
  }

  /** Whether a file is only waiting to be removed. */
  isUnused(hash: string): boolean {
    return this.#since.has(hash);
  }

  /** Starts a file's hour again, because a version uses it once more. */
  revive(hash: string): void {
    this.#since.delete(hash);
  }

  /** `files` and `key` are those of the published version. */
  async run(files: Set<string>, key: VoprfKey): Promise<void> {
    await this.#state.lock.check();
    const now = Date.now();
    const since = new Map<string, number>();
    const isKept = (name: string): boolean => {
      const first = this.#since.get(name) ?? now;
      if (now - first >= KEEP_MS) return false;
      since.set(name, first);
      return true;
    };

    for (const hash of await this.#folder.list())
      if (!files.has(hash) && !isKept(hash)) await this.#folder.remove(hash);
    await this.#state.keepSecretsOf(key);
    const keys = this.#state.tableKeys.filter((other) => other === key || isKept(toHex(other.publicKey)));
    const hasChanged = since.size > 0 || this.#since.size > 0;
    this.#since = since;
    if (keys.length < this.#state.tableKeys.length) await this.#state.setTableKeys(keys);
    if (hasChanged) await this.#state.writeUnused(since);
  }
}
