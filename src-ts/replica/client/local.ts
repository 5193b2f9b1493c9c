// Buckets from a copy that the receiver has downloaded. It is brought up to date before a call, whatever the keys.

import { type Connection, checkExpected } from '../../lookup/method.js';
import type { CallOptions, CopyStore } from '../../lookup/types.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { isVersionGone, withCall } from '../format/calls.js';
import { type Described, describedOf } from './announcement.js';
import { Copy } from './copy.js';
import type { BucketSource } from './look-up.js';

/** How often one call starts a download, if the sender keeps dropping the version that it reads. */
const MAX_DOWNLOADS = 3;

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

export class LocalCopy implements BucketSource {
  readonly #connection: Connection;
  #announced!: Described;
  #copy: Copy | undefined;
  #described: Described | undefined;
  /** A version whose key the sender no longer has. */
  #refused: string | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get current(): Described | undefined {
    const held = this.#copy?.held;
    if (held && held.version !== this.#described?.info.version) {
      const { allowance } = this.#announced.info;
      this.#described = describedOf(this.#connection.kernels, held.manifestBytes, held.metadata, allowance);
    }
    return this.#described;
  }

  hear(_link: unknown, announcement: Described): void {
    this.#announced = announcement;
  }

  async agree(scope: Scope, onProgress: CallOptions['onProgress']): Promise<Described> {
    const { kernels, sender, settings } = this.#connection;
    await scope.race(sender.link());
    const { current } = this;
    if (current && current.info.version !== this.#refused) {
      const pinned = current.info.version === settings.expect?.version?.toLowerCase();
      if (pinned || current.manifest.sequence >= this.#announced.manifest.sequence) return current;
    }
    // A table that was not expected is refused before it is downloaded.
    checkExpected(settings, this.#announced.info);
    const token = await this.#connection.token(scope);
    this.#copy ??= new Copy(kernels, { name: this.#announced.info.name, store: impatientStore(this.#connection) });
    const read = (name: string, limit: number): Promise<Uint8Array> => this.#read(scope, token, name, limit);
    for (let tries = 0; tries < MAX_DOWNLOADS; tries++) {
      try {
        await scope.race(this.#copy.update(read, { scope, onProgress }));
        return this.current as Described;
      } catch (error) {
        if (!isVersionGone(error)) throw error;
      }
    }
    throw new OtError('BUSY', 'the table is changing faster than it can be downloaded', 'sender');
  }

  async fetch(_scope: Scope, table: Described, positions: Uint32Array): Promise<Uint8Array[]> {
    const copy = this.#copy as Copy;
    if (this.current !== table) throw new OtError('NOT_FOUND', 'another call has updated the copy');
    return Array.from({ length: positions.length / 2 }, (_, i) => copy.bucketsAt(positions.subarray(2 * i, 2 * i + 2)));
  }

  forget(_party: unknown, version: string): void {
    this.#refused = version;
  }

  #read(scope: Scope, token: string, name: string, limit: number): Promise<Uint8Array> {
    return this.#connection.sender.withRetry(scope, async (attempt, link) =>
      withCall(await link(), attempt, async (call) => {
        call.expectedBytes = limit;
        call.send({ type: 'read', name, token });
        const { length } = await call.next('file');
        if (length > limit) throw new OtError('INTEGRITY', "a file of the sender's copy is too long", 'sender');
        return call.read(length, new Uint8Array(length));
      }),
    );
  }
}
