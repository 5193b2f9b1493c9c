// Adds versions to a folder. Moving the pointer is what publishes one. Everything before that only adds files that nothing
// names yet, so a crash or a full disk leaves the last version as it was.
import { OtError } from '../../util/errors.js';
import { Work } from '../../util/work.js';
import { loadMachine } from '../build/machine.js';
import type { Sharded } from '../build/shards.js';
import type { Tools } from '../build/tools.js';
import { encodeVersionFile, type Pointer } from '../format/files.js';
import { BLANK, rootsAbove } from '../store/portion.js';
import { Draft, type Snapshot } from '../store/snapshot.js';
import { type Contents, makeVersion, type SealingKey, type Version } from '../store/version.js';
import { type PutFile, writeFile } from '../store/writer.js';
import { CleanUp } from './clean-up.js';
import { Folder, isBaseDue, isSignedBy, type Written } from './folder.js';
import { stageKey } from './new-key.js';
import type { Notes, Summary } from './options.js';
import { findStanding, isAhead, type Standing } from './standing.js';
import { State } from './state.js';

interface Place {
  name: string;
  folder: string;
  state: string;
  warn: (message: string) => void;
}

/** The folder, for whoever builds the next version of a table in shards. */
export interface ShardStore {
  /** The last version, if all its files are there. */
  last: Version | undefined;
  /** Whether the next version must have parts, even if it is an update. */
  isBaseDue: boolean;
  /** Reads one shard of the last version. */
  load(shard: number): Promise<Snapshot>;
  put: PutFile;
}

/** Its calls must take turns, and each turn must begin with `begin`. */
export class Chain {
  readonly state: State;
  readonly place: Place;
  readonly #folder: Folder;
  readonly #cleanUp: CleanUp;
  readonly #tools: Tools;
  #standing: Standing = {};
  /** The folder's pointer when this turn began. */
  #shown: Pointer | undefined;

  private constructor(place: Place, state: State, folder: Folder, cleanUp: CleanUp, tools: Tools) {
    this.state = state;
    this.place = place;
    this.#folder = folder;
    this.#cleanUp = cleanUp;
    this.#tools = tools;
  }

  /** Locks both folders, and reads the last version back. */
  static async open(place: Place, tools: Tools): Promise<Chain> {
    const state = await State.open(place.state, place.name, tools.voprf);
    const folder = new Folder(place.folder);
    const chain = new Chain(place, state, folder, new CleanUp(folder, state, await state.readUnused()), tools);
    try {
      await folder.claim();
      await chain.#resume();
      await folder.removeTemporaries();
      await chain.#tidy();
      return chain;
    } catch (error) {
      await chain.close();
      throw error;
    }
  }

  get standing(): Standing {
    return this.#standing;
  }

  /** Checks that the state and the folder are still this publisher's, since either can be replaced while it runs. */
  async begin(): Promise<void> {
    this.#shown = await this.#claim();
    if (isAhead(this.#shown, this.#standing.pointer)) await this.#resume();
  }

  stageKey(): ReturnType<typeof stageKey> {
    return stageKey(this.state, this.#standing, this.#shown?.version, this.#tools.voprf);
  }

  /** Whether the folder shows the last version, and a new follower could start from it. */
  async isSound(work: Work): Promise<boolean> {
    const { written, pointer, doubt } = this.#standing;
    if (!written || doubt || this.#shown?.signature !== pointer?.signature) return false;
    return this.#folder.has(written.files, work);
  }

  /** Changes the notes of the last version, and nothing that is public. */
  async annotate(notes: Notes): Promise<void> {
    const { pointer, summary: last } = this.#standing as Required<Standing>;
    const summary = { ...last, ...notes };
    await this.state.announce(pointer, summary);
    this.#standing = { ...this.#standing, summary };
    await this.#afterwards(this.state.confirm(pointer, summary));
  }

  /** Publishes a version, and resolves with the bytes that it added to the folder. */
  async append(contents: Contents, notes: Notes, work: Work): Promise<number> {
    const [folder, version] = [this.#folder, this.#nextVersion(contents)];
    return this.#publish(contents.key, notes, work, async (added) => {
      const written = await folder.write(version, this.#standing.written, added, work);
      if (await folder.has(written.files, work)) return written;
      this.place.warn(`${this.place.folder}: files were lost or altered, so the whole table is written again`);
      const rewritten = await folder.write(version, undefined, added, work);
      if (await folder.has(rewritten.files, work)) return rewritten;
      throw this.#disturbed();
    });
  }

  /** The same for a table in shards, whose parts are written as it is built. `build` gives nothing if nothing has changed. */
  async appendShards(
    rules: Omit<Contents, 'snapshot' | 'count'>,
    notes: Notes,
    work: Work,
    build: (store: ShardStore) => Promise<Sharded | undefined>,
  ): Promise<number> {
    const [folder, tools, { pointer, written: held }] = [this.#folder, this.#tools, this.#standing];
    const last = held && (await folder.has(held.files, work)) ? held : undefined;
    return this.#publish(rules.key, notes, work, async (added) => {
      const put: PutFile = (hash, contents) => work.pause().then(() => folder.put(hash, contents(), last, added));
      const load = async (shard: number) => (await folder.load(pointer as Pointer, tools, shard)).version.snapshot;
      const built = await build({ last: last?.version, isBaseDue: !last || isBaseDue(last), load, put });
      if (!built) return undefined;

      const { shape, shardRoots, count, parts } = built;
      const update = built.update && { ...built.update, previous: last };
      const snapshot = await new Draft(BLANK, await loadMachine(tools)).seal();
      const roots = rootsAbove(tools.kernels, shape, shardRoots);
      const version = { ...this.#nextVersion({ ...rules, count, snapshot }, { ...shape, roots }), shardRoots };
      const metadataFile = await writeFile(put, () => version.metadata);
      const bytes = encodeVersionFile({
        manifestBytes: version.manifestBytes,
        metadataFile,
        parts,
        shardRoots,
        update,
      });
      const files = { file: await writeFile(put, () => bytes), metadataFile, parts };
      const changed = update && { from: update.from, positions: update.positions };
      const written = await folder.settle({ ...version, update: changed }, files, last);
      if (await folder.has(written.files, work)) return written;
      throw this.#disturbed();
    });
  }

  #nextVersion(contents: Contents, layout?: Parameters<typeof makeVersion>[4]): Version {
    return makeVersion(this.#tools.kernels, contents, this.place.name, this.#standing.pointer?.sequence ?? 0, layout);
  }

  /** Moves the pointer to the version that `write` has put in the folder. Without one, only the notes change. */
  async #publish(
    key: SealingKey,
    notes: Notes,
    work: Work,
    write: (added: Map<string, number>) => Promise<Written | undefined>,
  ): Promise<number> {
    const [{ state }, folder, before] = [this, this.#folder, this.#standing.pointer];
    const added = new Map<string, number>();
    let [written, summary, pointer, bytesWritten]: [Written?, Summary?, Pointer?, number?] = [];
    try {
      written = await write(added);
      if (!written) {
        await this.#takeBack(added.keys());
        await this.annotate(notes);
        return 0;
      }
      const { version } = written;
      summary = { ...notes, manifest: version.manifest, metadata: version.metadata };
      const { name, sequence } = version.manifest;
      pointer = state.signingKey.sign({ name, sequence, version: version.version, file: written.file });
      await state.announce(pointer, summary);
      await work.pause();
      if (isAhead(await this.#claim(), before) || !(await folder.has([written.file], work))) throw this.#disturbed();
      bytesWritten = await folder.writePointer(pointer);
    } catch (error) {
      await this.#takeBack(added.keys()).catch(() => {});
      throw error;
    }

    this.#standing = { pointer, written: { ...written, signature: pointer.signature }, summary, key };
    for (const [hash, size] of added) {
      this.#cleanUp.revive(hash);
      bytesWritten += size;
    }
    await this.#afterwards(folder.sync());
    await this.#afterwards(state.confirm(pointer, summary));
    if (written.updates === 0) await this.#tidy();
    return bytesWritten;
  }

  /** Files that the last version does not need may be all that a damaged folder has, so they stay until it is mended. */
  async tidyIfSound(): Promise<void> {
    if (await this.isSound(new Work({}))) await this.#tidy();
  }

  async close(): Promise<void> {
    this.#standing = { ...this.#standing, written: undefined };
    await this.#folder.release();
    await this.state.lock.release();
  }

  async #claim(): Promise<Pointer | undefined> {
    await this.state.lock.check();
    await this.#folder.claim();
    return this.#folder.readPointer(this.state.publisherKeys);
  }

  /** Brings the state up to the folder after a crash, and the folder's pointer up to the state if it was set back. */
  async #resume(): Promise<void> {
    const [{ state }, folder] = [this, this.#folder];
    const shown = await folder.readPointer(state.publisherKeys);
    const next = state.nextPublisherKey;
    if (shown && next && isSignedBy(shown, next)) await state.useNextSigningKey();
    this.#standing = await findStanding(state, shown, (pointer) => folder.load(pointer, this.#tools));
    const { pointer, written, summary, damage, doubt } = this.#standing;
    if (damage) this.place.warn(damage.message);
    if (!pointer || !written || !summary || doubt) return;
    if (shown?.version !== pointer.version) await folder.writePointer(pointer);
    if (state.next || state.isCopy || state.isUnmarked) await this.#afterwards(state.confirm(pointer, summary));
  }

  #disturbed(): OtError {
    return new OtError('BUSY', `${this.place.folder}: something else is changing it, so nothing was published`);
  }

  /** Removes the new files of a version that failed, since they may be what filled the disk. */
  async #takeBack(hashes: Iterable<string>): Promise<void> {
    const { pointer, written, damage } = this.#standing;
    await this.state.lock.check();
    // If the folder's version was not read, it is not known which files that uses.
    if (damage || isAhead(await this.#folder.readPointer(this.state.publisherKeys), pointer)) return;
    for (const hash of hashes) {
      if (!written?.files.has(hash) && !this.#cleanUp.isUnused(hash)) await this.#folder.remove(hash);
    }
  }

  async #tidy(): Promise<void> {
    const { written, key, doubt } = this.#standing;
    if (written && key && !doubt) await this.#afterwards(this.#cleanUp.run(written, key));
  }

  /** The version is out by now, so a failure here must not be taken for its failure. */
  #afterwards(chore: Promise<void>): Promise<void> {
    return chore.catch(({ message }) =>
      this.place.warn(`the version is published, but this failed afterwards: ${message}`),
    );
  }
}
