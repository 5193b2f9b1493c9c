// The parts of the Priority order that the receiver and the sender both compute.

import { ORDER_KEY_LEN, type ReceiverKernels } from '../../kernels/generated/receiver.js';
import { bytesOf, littleEndian, wipe } from '../../util/bytes.js';
import { pacer } from '../../util/pace.js';
import type { Scope } from '../../util/scope.js';

/** Up to this many rows the order is a true shuffle. A Feistel network is too weak on a small domain. */
export const MAX_SHUFFLED_ROWS = 2 ** 20;

const STEP_WORDS = 2 ** 14;

type OrderKernels = Pick<ReceiverKernels, 'pin' | 'aesCtr' | 'shuffle' | 'feistelWords' | 'feistelTables'>;

/** Fisher-Yates, on the random bytes that `refill` supplies. The order is wiped when the scope ends. */
export async function shuffle(
  kernels: OrderKernels,
  scope: Scope,
  rows: number,
  refill: (bytes: Uint8Array) => void,
): Promise<Uint32Array> {
  const order = new Uint32Array(rows);
  const random = new Uint32Array(Math.min(STEP_WORDS, 4 * Math.ceil(rows / 4)));
  const pause = pacer();
  const unpin = kernels.pin(order);
  try {
    for (let done = 0; done < rows; await pause()) {
      scope.check();
      refill(bytesOf(random));
      done += kernels.shuffle(order, rows, done, random, random.length);
    }
    return order;
  } finally {
    unpin();
    wipe(random);
    scope.defer(() => wipe(order));
  }
}

/** Supplies the AES-256-CTR stream under a key, in whole blocks. */
export function keyStream(kernels: OrderKernels, key: Uint8Array): (bytes: Uint8Array) => void {
  let block = 0;
  return (bytes) => {
    kernels.aesCtr(bytes, key, ORDER_KEY_LEN, littleEndian(block, 16).reverse(), bytes.fill(0), bytes.length);
    block += bytes.length / 16;
  };
}

/** The round tables of the Feistel order, which are wiped when the scope ends. */
export function feistelTables(kernels: OrderKernels, scope: Scope, rows: number, key: Uint8Array): Uint32Array {
  const tables = new Uint32Array(kernels.feistelWords(rows));
  kernels.feistelTables(tables, tables.length, rows, key);
  scope.defer(kernels.pin(tables));
  scope.defer(() => wipe(tables));
  return tables;
}
