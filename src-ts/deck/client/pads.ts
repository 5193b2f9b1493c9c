// The receiver's pads in unconditional mode. Only a receiver in that mode loads this file and its kernels.
import '../../lookup/preloaded.js';
import { loadPadsKernels } from '../../kernels/generated/pads.js';
import type { Backend } from '../../kernels/kernels.js';
import type { LookupCall } from '../../lookup/wire.js';
import { bytesOf, wipe } from '../../util/bytes.js';
import { pacer } from '../../util/pace.js';
import { fillRandom } from '../../util/random.js';
import { PositionFilter } from '../format/position-filter.js';
import type { DeckReader } from './deck-reader.js';

export interface Pads {
  /** Has the pads of the drawn positions, once they are uploaded. */
  kept: PositionFilter;
  /** Sends the sender a pad for every position, after the order's entries if there is an order. */
  upload(sender: LookupCall, order: Uint32Array | undefined, report: (rows: number) => void): Promise<void>;
}

export async function padsFor(
  backend: Backend,
  { layout, scope }: DeckReader,
  { chunkRows, entryBytes }: { chunkRows: number; entryBytes: number },
  positions: Uint32Array,
): Promise<Pads> {
  const kept = new PositionFilter(await loadPadsKernels(backend), scope, positions, entryBytes);

  // The sender paces this, so every chunk costs the same work.
  const upload: Pads['upload'] = async (sender, order, report) => {
    const orderBytes = order ? 4 : 0;
    const buffer = new Uint8Array(chunkRows * (orderBytes + entryBytes));
    const pause = pacer();
    try {
      for (let first = 0; first < layout.rows; first += chunkRows) {
        scope.check();
        const count = Math.min(chunkRows, layout.rows - first);
        const chunk = buffer.subarray(0, count * (orderBytes + entryBytes));
        if (order) chunk.set(bytesOf(order.subarray(first, first + count)));
        kept.take(fillRandom(chunk.subarray(count * orderBytes)));
        await sender.write(chunk);
        report(first + count);
        await pause();
      }
    } finally {
      wipe(buffer);
    }
  };
  return { kept, upload };
}
