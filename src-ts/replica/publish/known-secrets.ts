// Remembers each key's secret in the private state, so that publishing a whole table again does curve work only for new
// keys. It holds nothing that the table key cannot give again, so a lost or damaged file costs only time.
//
// The file is a run of blocks. Each has a count in four bytes, that many pairs of an input and its secret, and the
// SHA-256 of the table's public key and those bytes.
import { createHash } from 'node:crypto';
import { type FileHandle, open } from 'node:fs/promises';
import { replaceFile } from '../../files/atomic.js';
import { onFile } from '../../files/disk.js';
import { PRIVATE_MODE } from '../../files/private.js';
import { BATCH, ByteList } from '../../records/byte-list.js';
import { concat, equalVartime, littleEndian, readU32, wipe } from '../../util/bytes.js';
import { Semaphore } from '../../util/semaphore.js';
import type { Work } from '../../util/work.js';
import { PrefixIndex } from '../build/prefix-index.js';
import type { Derive } from '../build/seal.js';
import { SECRET_BYTES } from '../format/entries.js';
import { HASH_BYTES } from '../format/manifest.js';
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

/** Takes pairs off the front of a list, as blocks, while it has at least `least`. */
function* takeBlocks(pairs: Uint8Array[], publicKey: Uint8Array, least = 1): Generator<Uint8Array> {
  while (pairs.length >= least) {
    const taken = pairs.splice(0, BLOCK_PAIRS);
    const body = concat([littleEndian(taken.length, COUNT_BYTES), ...taken]);
    yield concat([body, checksumOf(publicKey, body)]);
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
  const file = await onFile(path, () => open(path, 'a+', PRIVATE_MODE));
  const oneAtATime = new Semaphore(1);
  const unwritten: Uint8Array[] = [];
  const append = (least: number): Promise<void> =>
    oneAtATime.run(async () => {
      for (const block of takeBlocks(unwritten, publicKey, least)) await onFile(path, () => file.appendFile(block));
    });
  try {
    const known = await onFile(path, () => readPairs(file, publicKey, work));
    const index = await PrefixIndex.of(known, HASH_BYTES, work);
    // Once most of the file is for keys that are gone, it is written afresh.
    const rewrite = known.count > 2 * count;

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
      unwritten.push(...pairs.filter((_, i) => rewrite || found[i] < 0));
      if (!rewrite) await append(BLOCK_PAIRS);
      return concat(pairs.map((pair) => pair.subarray(HASH_BYTES)));
    });

    if (!rewrite) await append(1);
    await onFile(path, () => file.close());
    if (rewrite) await replaceFile(path, takeBlocks(unwritten, publicKey), PRIVATE_MODE);
    return result;
  } finally {
    await Promise.allSettled([file.close()]);
  }
}
