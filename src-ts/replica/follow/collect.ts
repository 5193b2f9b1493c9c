import type { Readable } from 'node:stream';
import { OtError } from '../../util/errors.js';

/** A host has to send this much in each `timeoutMs`, so that it cannot hold a follower with a trickle. */
const PROGRESS_BYTES = 16_384;

/** A stream's bytes, unless there are more than `limit`. */
export async function collect(stream: Readable, limit: number, onProgress?: () => void): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let [length, reported] = [0, 0];
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > limit) throw new OtError('INTEGRITY', `is longer than the ${limit} bytes that it may have`);
    chunks.push(chunk);
    if (length - reported < PROGRESS_BYTES) continue;
    reported = length;
    onProgress?.();
  }
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}
