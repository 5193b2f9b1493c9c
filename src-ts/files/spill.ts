// Lists of byte strings that together are too large for memory. They lie in temporary files, under a key that only this
// process has, so that a crash leaves no record readable.
import { createCipheriv, randomBytes } from 'node:crypto';
import { appendFileSync, createReadStream, rmSync } from 'node:fs';
import { OtError } from '../util/errors.js';
import type { Scope } from '../util/scope.js';
import type { Work } from '../util/work.js';
import { temporaryIn } from './atomic.js';
import { onFile } from './disk.js';
import { PRIVATE_MODE } from './private.js';

/** All the lists' buffers together. */
const BUFFERS_BYTES = 2 ** 23;
const LENGTH_BYTES = 4;

class SpilledList {
  readonly #path: string;
  readonly #key = randomBytes(32);
  readonly #cipher = this.#newCipher();
  readonly #buffer: Buffer;
  #used = 0;
  #count = 0;

  constructor(folder: string, bufferBytes: number) {
    this.#path = temporaryIn(folder);
    this.#buffer = Buffer.alloc(bufferBytes);
  }

  /** It may write to the disk, and waits for that, since rows are read in loops that cannot await. */
  push(item: Uint8Array): void {
    this.#count++;
    if (this.#used + LENGTH_BYTES + item.length > this.#buffer.length) this.#flush();
    this.#used = this.#buffer.writeUInt32LE(item.length, this.#used);
    if (this.#used + item.length > this.#buffer.length) {
      this.#flush();
      this.#append(item);
    } else {
      this.#buffer.set(item, this.#used);
      this.#used += item.length;
    }
  }

  /** Visits the items in the order in which they were pushed. */
  async forEach(work: Work, visit: (item: Buffer) => void): Promise<void> {
    this.#flush();
    const [cipher, chunks] = [this.#newCipher(), createReadStream(this.#path)];
    const next = chunks.iterator();
    let unread = this.#count;
    try {
      for (let bytes = Buffer.alloc(0); ; await work.pause()) {
        const { done, value } = await onFile(this.#path, () => next.next());
        if (done) break;
        bytes = Buffer.concat([bytes, cipher.update(value)]);
        let at = 0;
        while (at + LENGTH_BYTES <= bytes.length) {
          const end = at + LENGTH_BYTES + bytes.readUInt32LE(at);
          if (end > bytes.length) break;
          visit(bytes.subarray(at + LENGTH_BYTES, end));
          at = end;
          unread--;
        }
        bytes = bytes.subarray(at);
      }
    } finally {
      chunks.destroy();
    }
    if (unread !== 0)
      throw new OtError('BAD_TABLE', `${this.#path}: was changed by something else while it was in use`);
  }

  remove = (): void => rmSync(this.#path, { force: true });

  #newCipher() {
    return createCipheriv('aes-256-ctr', this.#key, new Uint8Array(16));
  }

  #flush(): void {
    this.#append(this.#buffer.subarray(0, this.#used));
    this.#used = 0;
  }

  #append(bytes: Uint8Array): void {
    try {
      appendFileSync(this.#path, this.#cipher.update(bytes), { mode: PRIVATE_MODE });
    } catch (cause) {
      const message = `a temporary copy of the table cannot be written: ${(cause as Error).message}`;
      throw new OtError('BAD_TABLE', message, undefined, { cause });
    }
  }
}

export type { SpilledList };

/** Makes empty lists, whose files are removed when the scope ends. */
export function spillInto(folder: string, count: number, scope: Scope): SpilledList[] {
  const lists = Array.from({ length: count }, () => new SpilledList(folder, Math.ceil(BUFFERS_BYTES / count)));
  for (const { remove } of lists) scope.defer(remove);
  return lists;
}
