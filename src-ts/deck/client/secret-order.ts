import { ORDER_KEY_LEN, type ReceiverKernels } from '../../kernels/generated/receiver.js';
import { wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import { fillRandom } from '../../util/random.js';
import { Scope } from '../../util/scope.js';
import { feistelTables, keyStream, MAX_SHUFFLED_ROWS, shuffle } from '../format/order.js';
import { uniformBelow } from './draws.js';

/** An uploaded order and its inverse take eight bytes a row at the receiver. */
const MAX_UPLOADED_ROWS = 2 ** 27;
const STEP_ROWS = 2 ** 16;

/** An order that the receiver picked: what it tells the sender, and where an index lies. */
export interface SecretOrder {
  /** The Helix shift, else zero. */
  shift: number;
  /** The key of a computational Priority order, else zeros. */
  orderKey: Uint8Array;
  /** An unconditional Priority order, whole. */
  uploaded?: Uint32Array;
  locate(positions: Uint32Array, indices: Uint32Array): void;
}

export function helixOrder(kernels: ReceiverKernels, rows: number): SecretOrder {
  const shift = uniformBelow(rows)();
  return {
    shift,
    orderKey: new Uint8Array(ORDER_KEY_LEN),
    locate: (positions, indices) => kernels.helixPositions(positions, indices, indices.length, rows, shift),
  };
}

async function invert(kernels: ReceiverKernels, order: Uint32Array): Promise<Uint32Array> {
  const inverse = new Uint32Array(order.length);
  const pause = pacer();
  const unpin = kernels.pin(inverse);
  for (let first = 0; first < order.length; first += STEP_ROWS) {
    const part = order.subarray(first, first + STEP_ROWS);
    kernels.invertOrder(inverse, order.length, part, part.length, first);
    await pause();
  }
  unpin();
  return inverse;
}

/** The order is wiped when the scope ends. */
export async function priorityOrder(
  kernels: ReceiverKernels,
  scope: Scope,
  rows: number,
  unconditional: boolean,
): Promise<SecretOrder> {
  if (unconditional && rows > MAX_UPLOADED_ROWS) {
    throw new OtError('LIMIT', `unconditional Priority OT takes tables of at most ${MAX_UPLOADED_ROWS} rows`);
  }
  const orderKey = new Uint8Array(ORDER_KEY_LEN);
  if (!unconditional) fillRandom(orderKey);
  scope.defer(() => wipe(orderKey));

  if (!unconditional && rows > MAX_SHUFFLED_ROWS) {
    const tables = feistelTables(kernels, scope, rows, orderKey);
    return {
      shift: 0,
      orderKey,
      locate(positions, indices) {
        kernels.feistelPositions(positions, indices, indices.length, tables, tables.length, rows);
      },
    };
  }

  const shuffling = unconditional ? scope : new Scope(scope);
  const order = await shuffle(kernels, shuffling, rows, unconditional ? fillRandom : keyStream(kernels, orderKey));
  const inverse = await invert(kernels, order);
  scope.defer(() => wipe(inverse));
  // Only an order that is to be uploaded needs its memory from here on.
  if (!unconditional) shuffling.end();
  return {
    shift: 0,
    orderKey,
    uploaded: unconditional ? order : undefined,
    locate(positions, indices) {
      for (let i = 0; i < indices.length; i++) positions[i] = inverse[indices[i]];
    },
  };
}
