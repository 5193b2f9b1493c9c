/**
 * Where the kernels run. All give identical bytes.
 * - `avx512`: native, with AVX-512, IFMA, VNNI, GFNI, VAES and VPCLMUL, as in Ice Lake, Zen 4 and later.
 * - `x86`: native, with AVX2, AES-NI and PCLMUL, and VAES and VPCLMUL where present.
 * - `neon`: native, for 64-bit ARM with its AES and carry-less multiply instructions.
 * - `portable`: native, for any processor.
 * - `wasm-simd`: WebAssembly with 128-bit SIMD.
 * - `js`: the portable code as JavaScript, for where WebAssembly is forbidden.
 */
export type Backend = 'avx512' | 'x86' | 'neon' | 'portable' | 'wasm-simd' | 'js';

/** Whether a back end has the processor's own AES. The others slice it, at some fifty times the cost. */
export const hasAesInstructions = ({ backend }: Kernels): boolean => ['avx512', 'x86', 'neon'].includes(backend);

export type KernelArray = Uint8Array | Uint32Array;

/** What every module of kernels has, besides the kernels that are generated from its C headers. */
export interface Kernels {
  readonly backend: Backend;
  /** Why no faster back end was loaded, if one was tried. */
  readonly shortfall?: string;
  /**
   * Spares a large array from being copied in and out of WebAssembly memory at every call, until the returned function
   * is called. Meanwhile only kernels may write to it, passing this very object, and only they see what was written.
   * Native kernels work in place; for them this asks that whatever is still untouched be given huge pages.
   */
  pin(array: KernelArray): () => void;
  /**
   * Pins an array that has its buffer to itself, and that only kernels will ever read or write, whole or through views.
   * It is never copied, so in WebAssembly its own pages stay untouched. The returned function wipes it.
   */
  pinScratch(array: KernelArray): () => void;
}

/** The same kernels, each resolving once another thread has run it. Until then its arrays must be left alone. */
export type Background<K> = {
  [Name in keyof K]: K[Name] extends (...args: infer A) => infer R ? (...args: A) => Promise<R> : never;
};

/** Calls a kernel's checked entry, and returns its status. */
export type Entry = (...args: (KernelArray | number)[]) => number;

/** An entry's symbol, and a letter for each argument, as in src-c/bindings/entry.h. */
export type Signature = readonly [symbol: string, kinds: string];

/** One back end's way into the kernels. */
export interface Binding {
  entry(name: string, signature: Signature): Entry;
  pin: Kernels['pin'];
  pinScratch: Kernels['pinScratch'];
}

/** An entry returns this plus the position of the first argument that it refuses. */
export const REFUSED = -(2 ** 31);
