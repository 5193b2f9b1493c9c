// Where a server or the publisher keeps buckets, and how it hashes them.
import { totalmem } from 'node:os';
import { loadScanThreads, type ThreadOptions } from '../../kernels/node/scan-threads.js';
import { NODE_BYTES } from '../format/shape.js';
import type { Machine } from '../store/snapshot.js';

/** Less than this is hashed sooner than another thread could be woken for it. */
const SMALL_BYTES = 2 ** 16;

export const machineBytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity);

export async function loadMachine(options: ThreadOptions = {}): Promise<Machine> {
  const { kernels, background, threads, inPlace } = await loadScanThreads(options);
  return {
    threads,
    limit: { bytes: machineBytes(), of: "this machine's memory" },
    allocate(length) {
      if (!inPlace) return new Uint8Array(new SharedArrayBuffer(length));
      const segment = new Uint8Array(length);
      // For native kernels, pinning only asks for huge pages, and there is nothing to release.
      kernels.pin(segment);
      return segment;
    },
    hashEach(out, prefix, items, itemBytes) {
      const { shake256Batch } = items.length < SMALL_BYTES ? kernels : background;
      return shake256Batch(out, NODE_BYTES, prefix, prefix.length, items, itemBytes, items.length / itemBytes);
    },
  };
}
