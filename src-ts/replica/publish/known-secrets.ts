// Remembers each key's secret in the private state, so that publishing a whole table again does curve work only for new
// keys. It holds nothing that the table key cannot give again, so a lost or damaged file costs only time.
//
// The file is a run of blocks. Each has a count in four bytes, that many pairs of an input and its secret, and the
// SHA-256 of the table's public key and those bytes.
import { createHash } from 'node:crypto';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { onFile } from '../../files/disk.js';
import { PRIVATE_MODE, temporaryBeside } from '../../files/private.js';
import { BATCH, ByteList } from '../../records/byte-list.js';
import { concat, equalVartime, littleEndian, readU32, wipe } from '../../util/bytes.js';
import { Semaphore } from '../../util/semaphore.js';
import type { Work } from '../../util/work.js';
import { PrefixIndex } from '../build/prefix-index.js';
import type { Derive } from '../build/seal.js';
import { HASH_BYTES, SECRET_BYTES } from '../format/manifest.js';
import { itemAt } from '../format/tree-hash.js';

const PAIR_BYTES = HASH_BYTES + SECRET_BYTES;
const BLOCK_PAIRS = 16 * BATCH;
const COUNT_BYTES = 4;

const checksumOf = (publicKey: Uint8Array, body: Uint8Array): Uint8Array =>
  createHash('sha256').update(publicKey).update(body).digest();

/** Reads up to the first block that is cut short or damaged, and cuts the file there. */
async function readPairs(file: FileHandle, publicKey: Uint8Array, work: Work): Promise<ByteList> {
  const pairs = new ByteList();
  const buffer = new Uint8Array(COUNT_BYTES + BLOCK_PAIRS * PAIR_BYTES + HASH_BYTES);
  for (let at = 0; ; ) {
    const { bytesRead } = await file.read(buffer, 0, buffer.length, at);
    const count = readU32(buffer, 0);
    const body = buffer.subarray(0, COUNT_BYTES + count * PAIR_BYTES);
    const end = body.length + HASH_BYTES;
    if (end > bytesRead || !equalVartime(checksumOf(publicKey, body), buffer.subarray(body.length, end))) {
      if (bytesRead > 0) await file.truncate(at);
      return pairs.finish();
    }
    for (let i = 0; i < count; i++) pairs.push(itemAt(body.subarray(COUNT_BYTES), i, PAIR_BYTES));
    at += end;
    await work.pause();
  }
}

/** Appends pairs to a file, a block at a time. */
class PairWriter {
  readonly #file: FileHandle;
  readonly #publicKey: Uint8Array;
  readonly #oneAtATime = new Semaphore(1);
  readonly #pairs: Uint8Array[] = [];

  constructor(file: FileHandle, publicKey: Uint8Array) {
    this.#file = file;
    this.#publicKey = publicKey;
  }

  async add(pairs: Uint8Array[]): Promise<void> {
    this.#pairs.push(...pairs);
    if (this.#pairs.length >= BLOCK_PAIRS) await this.flush();
  }

  async flush(): Promise<void> {
    const pairs = this.#pairs.splice(0, BLOCK_PAIRS);
    if (pairs.length === 0) return;
    const body = concat([littleEndian(pairs.length, COUNT_BYTES), ...pairs]);
    await this.#oneAtATime.run(() => this.#file.appendFile(concat([body, checksumOf(this.#publicKey, body)])));
  }
}

interface Remembering {
  path: string;
  publicKey: Uint8Array;
  derive: Derive;
  /** The keys that the table has now. */
  count: number;
}

/** Runs `use` with a `Derive` that looks in the file first, and adds to the file what it had to work out. */
export async function withKnownSecrets<T>(
  { path, publicKey, derive, count }: Remembering,
  work: Work,
  use: (derive: Derive) => Promise<T>,
): Promise<T> {
  const files = [await onFile(path, () => open(path, 'a+', PRIVATE_MODE))];
  const fresh = temporaryBeside(path);
  try {
    const known = await onFile(path, () => readPairs(files[0], publicKey, work));
    const index = await PrefixIndex.of(known, HASH_BYTES, work);
    // Once most of the file is for keys that are gone, it is written afresh.
    const rewrite = known.count > 2 * count;
    if (rewrite) files.push(await onFile(path, () => open(fresh, 'ax', PRIVATE_MODE)));
    const writer = new PairWriter(files[files.length - 1], publicKey);

    const result = await use(async (flatInputs) => {
      const inputs = Array.from({ length: flatInputs.length / HASH_BYTES }, (_, i) =>
        itemAt(flatInputs, i, HASH_BYTES),
      );
      const found = inputs.map((input) => index.find(input));
      const derived = await derive(concat(inputs.filter((_, i) => found[i] < 0)));
      let used = 0;
      const pairs = inputs.map((input, i) =>
        found[i] < 0 ? concat([input, itemAt(derived, used++, SECRET_BYTES)]) : known.at(found[i]),
      );
      wipe(derived);
      await onFile(path, () => writer.add(pairs.filter((_, i) => rewrite || found[i] < 0)));
      return concat(pairs.map((pair) => pair.subarray(HASH_BYTES)));
    });

    await onFile(path, async () => {
      await writer.flush();
      await Promise.all(files.map((file) => file.close()));
      if (rewrite) await rename(fresh, path);
    });
    return result;
  } catch (error) {
    await Promise.allSettled([...files.map((file) => file.close()), rm(fresh, { force: true })]);
    throw error;
  }
}
