// Buckets from a copy that the receiver has downloaded. It is brought up to date before a call, whatever the keys.
import { type Connection, checkExpected, type Method, wrongVersion } from '../../../lookup/method.js';
import type { CallOptions, CopyStore } from '../../../lookup/types.js';
import { Refusal } from '../../../rpc/messages.js';
import { OtError } from '../../../util/errors.js';
import type { Scope } from '../../../util/scope.js';
import { decodePointer, POINTER } from '../../format/files.js';
import { type Announcements, tableOf } from '../announcements.js';
import { ask } from '../calls.js';
import { replicaMethod } from '../method.js';
import { type Agreement, type Retrieval, type Steps, type Table, VersionGone } from '../steps.js';
import { Copy } from './copy.js';

/** The application's store, which counts as failed once it is silent for too long, as a blocked IndexedDB is. */
function impatientStore({ scope, settings: { copyStore: store, timeoutMs } }: Connection): CopyStore | undefined {
  const inTime = <T>(work: T | Promise<T>): Promise<T> =>
    scope.raceFor(work, timeoutMs, () => new OtError('TIMEOUT', 'the copyStore does not answer'));
  return (
    store && {
      get: (name) => inTime(store.get(name)),
      set: (name, bytes) => inTime(store.set(name, bytes)),
      delete: (name) => inTime(store.delete(name)),
    }
  );
}

/** The copy is both steps: its version is the one agreed on, and its buckets were verified as they came. */
class LocalCopy implements Agreement, Retrieval {
  readonly #connection: Connection;
  readonly #announcements: Announcements;
  #copy: Copy | undefined;
  #current: Table | undefined;
  /** A version whose table key the sender no longer has. */
  #refused: string | undefined;

  constructor(connection: Connection, announcements: Announcements) {
    this.#connection = connection;
    this.#announcements = announcements;
  }

  get current(): Table | undefined {
    const held = this.#copy?.held;
    if (held && held.version !== this.#current?.info.version) {
      this.#current = tableOf(this.#connection, held, this.#announcements.newest.info.allowance);
    }
    return this.#current;
  }

  async agree(attempt: Scope, options: Pick<CallOptions, 'version' | 'onProgress'>): Promise<Table> {
    const { kernels, sender, settings } = this.#connection;
    await attempt.race(sender.link());
    const [{ current }, { newest }] = [this, this.#announcements];
    const named = (options.version ?? settings.expect?.version)?.toLowerCase();
    if (current && current.info.version !== this.#refused) {
      if (named ? named === current.info.version : current.manifest.sequence >= newest.manifest.sequence)
        return current;
    }
    // A table that was not expected is refused before it is downloaded.
    if (named && named !== newest.info.version) throw wrongVersion();
    checkExpected(settings, newest.info);

    const token = await this.#connection.token(attempt);
    const [store, signedOnly] = [impatientStore(this.#connection), !!settings.publisherKey];
    this.#copy ??= new Copy(kernels, { name: newest.info.name, store, signedOnly });
    const read = (name: string, limit: number): Promise<Uint8Array> => this.#read(attempt, token, name, limit);
    await attempt.race(this.#copy.update(read, { scope: attempt, onProgress: options.onProgress }));
    return this.current as Table;
  }

  forget(version: string): void {
    // A call also starts again when another has updated the copy, and that says nothing against its new version.
    if (version === this.current?.info.version) this.#refused = version;
  }

  fetch: Retrieval['fetch'] = async (_attempt, { table }, { halves, positions }) => {
    if (this.current !== table) throw new VersionGone('sender');
    const copy = this.#copy as Copy;
    const pairs = Array.from({ length: positions.length / 2 }, (_, i) =>
      copy.bucketsAt(positions.subarray(2 * i, 2 * i + 2), halves === table.manifest.shelf),
    );
    return async () => ({ pairs, valid: true });
  };

  async #read(attempt: Scope, token: string, name: string, limit: number): Promise<Uint8Array> {
    const { sender, settings } = this.#connection;
    const file = await ask(sender, attempt, async (call) => {
      call.expectedBytes = limit;
      call.send({ type: 'read', name, token });
      const { length } = await call.next('file');
      if (length > limit) throw new OtError('INTEGRITY', "a file of the sender's copy is too long", 'sender');
      return call.read(length, new Uint8Array(length));
    }).catch((error) => {
      // A version's files go when it does.
      throw error instanceof Refusal && error.code === 'NOT_FOUND' ? new VersionGone('sender') : error;
    });
    // Describing a version checks the publisher's signature on it.
    if (name === POINTER && settings.publisherKey)
      await this.#announcements.describe(attempt, decodePointer(file).version);
    return file;
  }
}

async function load(connection: Connection, announcements: Announcements): Promise<Omit<Steps, 'access'>> {
  const copy = new LocalCopy(connection, announcements);
  return { agreement: copy, retrieval: copy };
}

export const method = (connection: Connection): Promise<Method> => replicaMethod(connection, load);
