// The hash of a Merkle tree's leaves and nodes, for those who build a tree and those who only check a path.
import { concat, littleEndian, wipe } from '../../util/bytes.js';
import { encodeFields, type Hasher } from '../../util/xof.js';
import { NODE_BYTES } from './shape.js';

export const itemAt = (items: Uint8Array, i: number, itemBytes: number): Uint8Array =>
  items.subarray(i * itemBytes, (i + 1) * itemBytes);

/** What SHAKE256 takes in before a bucket, or before two nodes, to give XOF(label, item). */
export const prefixOf = (kind: 'leaf' | 'node', itemBytes: number): Uint8Array =>
  concat([encodeFields(`replica1/${kind}`), littleEndian(itemBytes, 4)]);

/** Writes SHAKE256(prefix || item) to `out` for each of the items. */
export type HashEach<Done = void | Promise<void>> = (
  out: Uint8Array,
  prefix: Uint8Array,
  items: Uint8Array,
  itemBytes: number,
) => Done;

/** Hashes on this thread, one item at a time, which needs no kernel that a receiver does not already have. */
export function hashEachWith(kernels: Hasher): HashEach<void> {
  let message = new Uint8Array();
  return (out, prefix, items, itemBytes) => {
    // Allocating a message takes longer than hashing two nodes.
    if (message.length !== prefix.length + itemBytes) message = new Uint8Array(prefix.length + itemBytes);
    message.set(prefix);
    for (let i = 0; i * itemBytes < items.length; i++) {
      message.set(itemAt(items, i, itemBytes), prefix.length);
      kernels.shake256(itemAt(out, i, NODE_BYTES), NODE_BYTES, message, message.length);
    }
    wipe(message);
  };
}
