// Turns records into entries. A secret table's build spends nearly all its time here, on one evaluation of the VOPRF for each key.
import { promisify } from 'node:util';
import { deflate, deflateSync } from 'node:zlib';
import type { EntriesKernels } from '../../kernels/generated/entries.js';
import { BATCH, type Batch, ByteList, itemOf, lengthOf } from '../../records/byte-list.js';
import { concat, littleEndian, viewOf, wipe } from '../../util/bytes.js';
import type { Work } from '../../util/work.js';
import { encodeFields } from '../../util/xof.js';
import { ENTRY_LABEL, entryBytesOf, OUTPUT_BYTES, PUBLIC_LABEL, SECRET_BYTES } from '../format/entries.js';
import { HASH_BYTES } from '../format/manifest.js';
import { itemAt } from '../format/tree-hash.js';
import { forEachIndex } from '../store/each.js';
import { isSalt, type SealingKey } from '../store/version.js';
import { countOf, type PagedRecords } from './ranges.js';
import { LONG_ENTRIES, LONG_RECORDS } from './shelf.js';
import { succeed, type Tools } from './tools.js';

/** From hashed keys to their entries' secrets, both flat. */
export type Derive = (inputs: Uint8Array) => Promise<Uint8Array>;

/** One call of the sealing kernel takes about this much, so that it is soon over on any back end. */
const SLICE_BYTES = 2 ** 19;
/** An update below both of these is sealed sooner than another thread could be woken for it. */
const [FEW_RECORDS, FEW_BYTES] = [64, 2 ** 16];
/** A shorter record takes less time to deflate than to hand to another thread. */
const DEFLATE_IN_BACKGROUND_BYTES = 4096;

export function deriveWith(kernels: EntriesKernels, key: SealingKey): Derive {
  /** XOF(fields, item) for each of the items. */
  function hashEach(fields: Uint8Array, items: Uint8Array, itemBytes: number): Uint8Array {
    const [prefix, count] = [concat([fields, littleEndian(itemBytes, 4)]), items.length / itemBytes];
    const secrets = new Uint8Array(count * SECRET_BYTES);
    kernels.shake256Batch(secrets, SECRET_BYTES, prefix, prefix.length, items, itemBytes, count);
    return secrets;
  }
  return async (inputs) => {
    if (isSalt(key)) return hashEach(encodeFields(PUBLIC_LABEL, key.publicKey), inputs, HASH_BYTES);
    const outputs = await key.evaluate(inputs);
    const secrets = hashEach(encodeFields(ENTRY_LABEL), outputs, OUTPUT_BYTES);
    wipe(outputs);
    return secrets;
  };
}

/** Indices in the form of keys: eight bytes each. */
function indexBatch(first: number, count: number): Batch {
  const bytes = new Uint8Array(8 * count);
  const view = viewOf(bytes);
  for (let i = 0; i < count; i++) view.setUint32(8 * i, first + i, true);
  return { bytes, ends: new Uint32Array(count).map((_, i) => 8 * (i + 1)) };
}

/** Pages of ranges stay as they are, since a receiver reads them before it may tell whether they are true. */
export async function deflateBatch(input: PagedRecords, number: number, work: Work): Promise<Batch> {
  const batch = input.records.batches[number];
  const deflated = new ByteList(LONG_RECORDS);
  for (let i = 0; i < batch.ends.length; i++) {
    const record = itemOf(batch, i);
    if (number * BATCH + i >= countOf(input)) deflated.push(record);
    else if (record.length >= DEFLATE_IN_BACKGROUND_BYTES) deflated.push(await promisify(deflate)(record));
    else deflated.push(record.length > 0 ? deflateSync(record, { chunkSize: record.length + 64 }) : record);
    await work.pause();
  }
  return deflated.finish().batches[0];
}

/** Seals every record, and frees the records as it goes unless they are to be kept. Entry i belongs to record i. */
export async function sealRecords(
  input: PagedRecords,
  { derive, compressed, keepRecords }: { derive: Derive; compressed: boolean; keepRecords?: boolean },
  { kernels, background, threads }: Tools,
  work: Work,
): Promise<ByteList> {
  const { keys, records } = input;
  const entries = new ByteList(LONG_ENTRIES);
  const few = records.count < FEW_RECORDS && records.totalBytes < FEW_BYTES;
  // With one thread nothing runs meanwhile, so another is woken only for a call that would hold this one up.
  const kernelsFor = ({ length }: Uint8Array) =>
    few || (threads === 1 && length <= SLICE_BYTES) ? kernels : background;

  async function secretsOf(batch: number, count: number): Promise<Uint8Array> {
    const { bytes, ends } = keys?.batches[batch] ?? indexBatch(batch * BATCH, count);
    const inputs = new Uint8Array(count * HASH_BYTES);
    succeed(await kernelsFor(bytes).entryInputs(inputs, keys ? 1 : 0, bytes, bytes.length, ends, count));
    return derive(inputs);
  }

  async function sealBatch(plain: Batch, secrets: Uint8Array): Promise<Batch> {
    let total = 0;
    const { bytes, ends } = entries.allocate(plain.ends.map((_, i) => (total += entryBytesOf(lengthOf(plain, i)))));
    for (let first = 0, end = 1; first < ends.length; first = end++) {
      const [from, to] = [plain.ends[first - 1] ?? 0, ends[first - 1] ?? 0];
      while (end < ends.length && ends[end] - to <= SLICE_BYTES) end++;
      const out = bytes.subarray(to, ends[end - 1]);
      const slice = plain.bytes.subarray(from, plain.ends[end - 1]);
      const sliceEnds = plain.ends.slice(first, end).map((at) => at - from);
      const sliceSecrets = secrets.subarray(first * SECRET_BYTES, end * SECRET_BYTES);
      succeed(
        await kernelsFor(out).entrySeal(out, out.length, sliceSecrets, slice, slice.length, sliceEnds, end - first),
      );
      await work.pause();
    }
    const long = plain.long && new Map<number, Uint8Array>();
    for (const [i, record] of plain.long ?? []) {
      const [whole, end] = [new Uint8Array(entryBytesOf(record.length)), Uint32Array.of(record.length)];
      const secret = itemAt(secrets, i, SECRET_BYTES);
      succeed(await kernelsFor(whole).entrySeal(whole, whole.length, secret, record, record.length, end, 1));
      long?.set(i, whole);
      if (!keepRecords) plain.long?.delete(i);
      await work.pause();
    }
    return { bytes, ends, long };
  }

  await forEachIndex(records.batches.length, threads, async (batch) => {
    const plain = compressed ? await deflateBatch(input, batch, work) : records.batches[batch];
    const secrets = await secretsOf(batch, plain.ends.length);
    const sealed = await sealBatch(plain, secrets).finally(() => wipe(secrets));
    if (!keepRecords) for (const list of [records, keys]) list?.release(batch);
    entries.batches[batch] = sealed;
    entries.count += sealed.ends.length;
    entries.totalBytes += sealed.bytes.length;
    await work.step('seal', entries.count, records.count);
  });
  return entries;
}
