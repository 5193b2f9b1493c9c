import type { Kernels } from './kernels.js';

/** `HX_TABLE_WORDS` in src-c/curve25519/table.h. */
const TABLE_WORDS = 7680;

/** The key is `pin`, which every load of one module on one back end shares, as they share the memory that it pins. */
const tables = new WeakMap<Kernels['pin'], Uint32Array>();

/** The table of the multiples of Curve25519's generator, built at first use and pinned for good. */
export function generatorOf(kernels: Kernels & { curveGeneratorTable(table: Uint32Array): void }): Uint32Array {
  let table = tables.get(kernels.pin);
  if (!table) {
    table = new Uint32Array(TABLE_WORDS);
    kernels.pin(table);
    kernels.curveGeneratorTable(table);
    tables.set(kernels.pin, table);
  }
  return table;
}
