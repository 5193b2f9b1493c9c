import { bytesOf, wipe } from '../../util/bytes.js';
import { pacer } from '../../util/pace.js';
import { fillRandom } from '../../util/random.js';
import type { Call } from '../call.js';
import { chunkRowsOf, entryBytesOf } from '../deck/format.js';
import type { Sieve } from '../sieve.js';
import type { Hand } from './hand.js';

/**
 * Unconditional mode: sends the sender a pad for every position, after the order's entries if there is an order, and
 * keeps the pads that the hand will need. The sender paces this, so every chunk costs the same work.
 */
export async function upload(
  sender: Call,
  { layout, scope }: Hand,
  order: Uint32Array | undefined,
  pads: Sieve,
  report: (rows: number) => void,
): Promise<void> {
  const [chunkRows, entryBytes] = [chunkRowsOf(layout), entryBytesOf(layout)];
  const orderBytes = order ? 4 : 0;
  const buffer = new Uint8Array(chunkRows * (orderBytes + entryBytes));
  const pause = pacer();
  try {
    for (let first = 0; first < layout.rows; first += chunkRows) {
      scope.check();
      const count = Math.min(chunkRows, layout.rows - first);
      const chunk = buffer.subarray(0, count * (orderBytes + entryBytes));
      if (order) chunk.set(bytesOf(order.subarray(first, first + count)));
      pads.take(fillRandom(chunk.subarray(count * orderBytes)));
      await sender.write(chunk);
      report(first + count);
      await pause();
    }
  } finally {
    wipe(buffer);
  }
}
