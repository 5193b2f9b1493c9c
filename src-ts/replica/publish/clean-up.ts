// Removes files and table keys an hour after their last use, so that a slow follower or a stale cache still finds them.
// Where changes come so fast that an hour of them would swamp the disk, the oldest files go sooner.
import { toHex } from '../../util/bytes.js';
import { bytesOfShape } from '../format/manifest.js';
import { isSalt, type SealingKey } from '../store/version.js';
import type { Folder, Written } from './folder.js';
import type { State } from './state.js';

export const KEEP_MS = 3_600_000;
/** Unused files may come to this many times the buckets, which leaves a follower two whole bases' time to download one. */
const KEEP_COPIES = 3;
const MIN_KEEP_BYTES = 64 * 2 ** 20;

export class CleanUp {
  readonly #folder: Folder;
  readonly #state: State;
  /** When each file or key was first found unused, by its name or its public half. The oldest come first. */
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

  /** Takes the published version, and its table key. */
  async run({ files, version }: Written, key: SealingKey): Promise<void> {
    const [folder, state, now] = [this.#folder, this.#state, Date.now()];
    await state.lock.check();
    const unusedFiles = new Set((await folder.list()).filter((hash) => !files.has(hash)));
    // The file of table keys is never empty, even for a public table.
    const { publicKey } = isSalt(key) ? state.tableKeys[state.tableKeys.length - 1] : key;
    const needed = [toHex(publicKey), state.waitingKey?.publicKey];
    const unusedKeys = state.tableKeys
      .map(({ publicKey }) => toHex(publicKey))
      .filter((name) => !needed.includes(name));

    const since = new Map([...this.#since].filter(([name]) => unusedFiles.has(name) || unusedKeys.includes(name)));
    for (const name of [...unusedFiles, ...unusedKeys]) since.set(name, since.get(name) ?? now);
    let room = Math.max(KEEP_COPIES * bytesOfShape(version.manifest), MIN_KEEP_BYTES);
    for (const [name, first] of [...since].reverse()) {
      const isFile = unusedFiles.has(name);
      if (isFile) room -= folder.sizeOf(name);
      if (now - first < KEEP_MS && (room >= 0 || !isFile)) continue;
      since.delete(name);
      if (isFile) await folder.remove(name);
    }

    await state.keepFilesOf(key);
    const kept = [...needed, ...unusedKeys.filter((name) => since.has(name))];
    const keys = state.tableKeys.filter(({ publicKey }) => kept.includes(toHex(publicKey)));
    const hasChanged = since.size > 0 || this.#since.size > 0;
    this.#since = since;
    if (keys.length < state.tableKeys.length) await state.setTableKeys(keys);
    if (hasChanged) await state.writeUnused(since);
  }
}
