import {
  DM_COLUMNS_LEN,
  DM_ENTRIES_LEN,
  DM_OUTPUT_LEN,
  DM_ROWS,
  DM_TABLES_LEN,
} from '../kernels/generated/darkmatter.js';
import type { Backend } from '../kernels/kernels.js';
import { packedBytes } from './params.js';
import type { Suite } from './suite.js';

/** The ways of multiplying by B, which src-c/darkmatter/compress.h describes. All give the same bytes. */
export type Way = 'naive' | 'packed' | 'lookup';

const KERNELS = { naive: 'dmCompressNaive', packed: 'dmCompressPacked', lookup: 'dmCompressLookup' } as const;

/**
 * The smallest batch for which table lookups are the quicker way. They cost the same for one item as for a whole vector,
 * and are never quicker on a back end with no byte shuffle.
 */
const FEWEST_FOR_LOOKUP: Record<Backend, number> = {
  avx512: 12,
  x86: 12,
  neon: 12,
  'wasm-simd': 12,
  portable: Infinity,
  js: Infinity,
};

/** The public matrix B that an id names. */
export class Matrix {
  readonly #suite: Suite;
  readonly #forms: Record<Way, Uint8Array>;

  constructor(suite: Suite, id: Uint8Array) {
    const { kernels, blocks, bits } = suite;
    const packed = suite.sift(packedBytes(DM_ROWS * bits), 1, (length) => suite.hash(length, '/B', id));
    const [naive, columns, lookup] = [DM_ENTRIES_LEN, DM_COLUMNS_LEN, DM_TABLES_LEN].map(
      (length) => new Uint8Array(blocks * length),
    );
    kernels.dmMatrixVartime(naive, columns, lookup, packed, blocks);
    this.#suite = suite;
    this.#forms = { naive, packed: columns, lookup };
  }

  /** B.w for each string of n bits. */
  timesBits(w: Uint8Array, out?: Uint8Array, way?: Way): Uint8Array {
    return this.#times(w, 1, out, way);
  }

  /** B.z for each string of n trits. */
  timesTrits(z: Uint8Array, out?: Uint8Array, way?: Way): Uint8Array {
    return this.#times(z, 2, out, way);
  }

  #times(z: Uint8Array, planes: number, given?: Uint8Array, named?: Way): Uint8Array {
    const { kernels, blocks, bytes } = this.#suite;
    const count = z.length / (planes * bytes);
    const out = given ?? new Uint8Array(count * DM_OUTPUT_LEN);
    const way = named ?? (count >= FEWEST_FOR_LOOKUP[kernels.backend] ? 'lookup' : 'packed');
    kernels[KERNELS[way]](out, this.#forms[way], z, planes, blocks, count);
    return out;
  }
}
