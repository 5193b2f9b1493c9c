// The publisher's private folder. docs/operate/publishing.md lists its files.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isTemporary, removeFiles } from '../../files/atomic.js';
import { ifMissing, onFile } from '../../files/disk.js';
import { Lock } from '../../files/lock.js';
import { readPrivate, writePrivate } from '../../files/private.js';
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { VoprfKey, VoprfServer } from '../../voprf/server.js';
import { SigningKey } from '../follow/signature.js';
import { readTableKeys, writeTableKeys } from '../follow/table-keys.js';
import { decodePointer, encodePointer, isHash, type Pointer } from '../format/files.js';

const PUBLISHER = 'publisher.json';
const TABLE_KEYS = 'table-keys.json';
const UNUSED = 'unused.json';
const SECRETS = '.secrets';

interface Stored {
  name: string;
  signingKey: string;
  /** The text of the last pointer, which shows if the public folder was set back. */
  pointer?: string;
}

/** When each file or table key was first found to be unused, in Unix milliseconds. */
export type Unused = Map<string, number>;

export class State {
  readonly lock: Lock;
  readonly signingKey: SigningKey;
  readonly tableKeyFile: string;
  readonly #folder: string;
  readonly #stored: Stored;
  #tableKeys: VoprfKey[];

  private constructor(folder: string, lock: Lock, stored: Stored, tableKeys: VoprfKey[]) {
    this.lock = lock;
    this.signingKey = new SigningKey(stored.signingKey);
    this.tableKeyFile = join(folder, TABLE_KEYS);
    this.#folder = folder;
    this.#stored = stored;
    this.#tableKeys = tableKeys;
  }

  /** Makes the folder and its keys on first use, and locks it. */
  static async open(folder: string, name: string, voprf: VoprfServer): Promise<State> {
    await onFile(folder, () => mkdir(folder, { recursive: true, mode: 0o700 }));
    const lock = await Lock.acquire(join(folder, 'lock'), 'publisher');
    try {
      await removeFiles(folder, isTemporary);
      const isSound = ({ name, signingKey }: Partial<Stored>) => typeof name === 'string' && isHash(signingKey);
      let stored = await readPrivate(join(folder, PUBLISHER), isSound).catch(ifMissing);
      if (!stored) {
        stored = { name, signingKey: toHex(randomBytes(32)) };
        await writePrivate(join(folder, PUBLISHER), stored);
      }
      if (stored.name !== name) {
        throw new OtError('BAD_TABLE', `${folder}: is the state of "${stored.name}", and each table needs its own`);
      }
      const tableKeys = await readTableKeys(voprf, join(folder, TABLE_KEYS)).catch(ifMissing);
      const state = new State(folder, lock, stored, tableKeys ?? []);
      if (!tableKeys) await state.setTableKeys([voprf.generateKey()]);
      return state;
    } catch (error) {
      await lock.release();
      throw error;
    }
  }

  /** Oldest first. There is at least one. */
  get tableKeys(): VoprfKey[] {
    return this.#tableKeys;
  }

  async setTableKeys(keys: VoprfKey[]): Promise<void> {
    await this.lock.check();
    await writeTableKeys(this.tableKeyFile, keys);
    this.#tableKeys = keys;
  }

  get pointer(): Pointer | undefined {
    return this.#stored.pointer === undefined ? undefined : decodePointer(Buffer.from(this.#stored.pointer));
  }

  setPointer(pointer: Pointer): Promise<void> {
    this.#stored.pointer = Buffer.from(encodePointer(pointer)).toString();
    return writePrivate(join(this.#folder, PUBLISHER), this.#stored);
  }

  secretsFileOf(key: VoprfKey): string {
    return join(this.#folder, toHex(key.publicKey) + SECRETS);
  }

  /** Removes the secrets that were remembered under every other key. */
  keepSecretsOf(key: VoprfKey): Promise<void> {
    const kept = this.secretsFileOf(key);
    return removeFiles(this.#folder, (name) => name.endsWith(SECRETS) && join(this.#folder, name) !== kept);
  }

  /** Losing this file only delays a clean-up. */
  async readUnused(): Promise<Unused> {
    const read = readPrivate<{ since: Record<string, number> }>(join(this.#folder, UNUSED), () => true);
    return new Map(Object.entries((await read.catch(() => undefined))?.since ?? {}));
  }

  writeUnused(unused: Unused): Promise<void> {
    return writePrivate(join(this.#folder, UNUSED), { since: Object.fromEntries(unused) });
  }
}
