// The binding for WebAssembly, and for its translation to JavaScript. Arrays are copied in and out, so callers never
// hold a view of the module's memory, and whatever a call left there is wiped before it returns.
//
// Memory holds the stack, the module's constants, the arguments of a call, pinned arrays, and then a call's arrays.
import { arrayGetter, isBytes, isWords } from '../util/arguments.js';
import { viewOf } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { type Binding, type Entry, type KernelArray, REFUSED, type Signature } from './kernels.js';

const PAGE_BYTES = 65_536;
/** An `hx_argument` is a double and an address, and a kernel takes at most 16. */
const ARGUMENT_BYTES = 16;
const ARGUMENTS_BYTES = 16 * ARGUMENT_BYTES;

const align = (address: number): number => Math.ceil(address / 64) * 64;

const SIZE = /* @__PURE__ */ arrayGetter<number>('byteLength');
const sizeOf = (array: KernelArray): number => SIZE.call(array);

interface Region {
  start: number;
  /** The array's bytes when it was pinned. Its buffer may since have been resized or detached. */
  size: number;
  end: number;
  holders: number;
  written: boolean;
}

export class WasmBinding implements Binding {
  readonly #exports: WebAssembly.Exports;
  readonly #stackBytes: number;
  readonly #arguments: number;
  /** A scratch array is here under its buffer, so that its views find it. */
  readonly #pinned = new Map<KernelArray | ArrayBufferLike, Region>();
  #hasScratch = false;
  #heap = new Uint8Array();
  #words = new Uint32Array();
  #view = viewOf(this.#heap);
  /** The first address past every pinned array. */
  #free: number;

  constructor(exports: WebAssembly.Exports) {
    this.#exports = exports;
    this.#stackBytes = (exports.__stack_high as WebAssembly.Global).value;
    this.#arguments = align((exports.__heap_base as WebAssembly.Global).value);
    this.#free = this.#arguments + ARGUMENTS_BYTES;
    this.#reserve(this.#free);
  }

  entry(_name: string, [symbol, kinds]: Signature): Entry {
    const call = this.#exports[symbol] as (address: number) => number;
    return (...args) => {
      let end = this.#free;
      try {
        for (let i = 0; i < kinds.length; i++) {
          const [kind, value, slot] = [kinds[i], args[i], this.#arguments + i * ARGUMENT_BYTES];
          if (kind === 'n') {
            if (typeof value !== 'number') return REFUSED + i;
            this.#view.setFloat64(slot, value, true);
            continue;
          }
          if (!(kind >= 'a' ? isBytes(value) : isWords(value))) return REFUSED + i;
          const array = value as KernelArray;
          const [size, region] = [sizeOf(array), this.#pinned.get(array)];
          if (region && region.size !== size) return REFUSED + i;
          const scratch = this.#scratchOf(array);
          const start = scratch ? scratch.start + array.byteOffset : (region?.start ?? end);
          if (!region && !scratch) {
            end = this.#reserve(align(start + size));
            if (kind !== 'o' && kind !== 'O') this.#write(array, start);
          }
          this.#view.setFloat64(slot, kind >= 'a' ? size : size / 4, true);
          this.#view.setUint32(slot + 8, start, true);
        }
        const status = call(this.#arguments);
        if (status >= 0) this.#copyOut(kinds, args);
        return status;
      } finally {
        this.#heap.fill(0, 0, this.#stackBytes);
        this.#heap.fill(0, this.#arguments, this.#arguments + ARGUMENTS_BYTES);
        this.#heap.fill(0, this.#free, end);
      }
    };
  }

  pin = (array: KernelArray): (() => void) => {
    let region = this.#pinned.get(array) as Region;
    if (!region) {
      region = this.#place(array, sizeOf(array));
      this.#write(array, region.start);
    }
    region.holders++;
    let held = true;
    return () => {
      if (!held) return;
      held = false;
      if (--region.holders > 0) return;
      if (region.written && sizeOf(array) === region.size) this.#read(array, region.start);
      this.#vacate(array);
    };
  };

  pinScratch = ({ buffer }: KernelArray): (() => void) => {
    this.#place(buffer, buffer.byteLength);
    this.#hasScratch = true;
    return () => this.#vacate(buffer);
  };

  /** Asking a small array for its buffer makes one, which a module without scratch arrays is spared. */
  #scratchOf(array: KernelArray): Region | undefined {
    return this.#hasScratch ? this.#pinned.get(array.buffer) : undefined;
  }

  #vacate(key: KernelArray | ArrayBufferLike): void {
    const region = this.#pinned.get(key);
    if (region) this.#heap.fill(0, region.start, region.end);
    this.#pinned.delete(key);
    this.#free = Math.max(this.#arguments + ARGUMENTS_BYTES, ...Array.from(this.#pinned.values(), ({ end }) => end));
  }

  /** Takes the first gap that fits. */
  #place(key: KernelArray | ArrayBufferLike, size: number): Region {
    let start = this.#arguments + ARGUMENTS_BYTES;
    for (const taken of [...this.#pinned.values()].sort((a, b) => a.start - b.start)) {
      if (start + size <= taken.start) break;
      start = Math.max(start, taken.end);
    }
    const region = { start, size, end: this.#reserve(align(start + size)), holders: 0, written: false };
    this.#pinned.set(key, region);
    this.#free = Math.max(this.#free, region.end);
    return region;
  }

  #copyOut(kinds: string, args: (KernelArray | number)[]): void {
    for (let i = 0; i < kinds.length; i++) {
      if (kinds[i] === 'n' || kinds[i] === 'i' || kinds[i] === 'I') continue;
      const array = args[i] as KernelArray;
      const region = this.#pinned.get(array) ?? this.#scratchOf(array);
      if (region) region.written = true;
      else this.#read(array, this.#view.getUint32(this.#arguments + i * ARGUMENT_BYTES + 8, true));
    }
  }

  // A detached array is empty, and `set` would throw on it.
  #write(array: KernelArray, start: number): void {
    if (sizeOf(array) === 0) return;
    if (isBytes(array)) this.#heap.set(array, start);
    else this.#words.set(array, start / 4);
  }

  #read(array: KernelArray, start: number): void {
    const end = start + sizeOf(array);
    if (end === start) return;
    const source = isBytes(array) ? this.#heap.subarray(start, end) : this.#words.subarray(start / 4, end / 4);
    Uint8Array.prototype.set.call(array, source);
  }

  /** Grows the memory to hold every address below `end`, and returns `end`. */
  #reserve(end: number): number {
    if (end <= this.#heap.length) return end;
    const memory = this.#exports.memory as WebAssembly.Memory;
    try {
      memory.grow(Math.max(0, Math.ceil((end - memory.buffer.byteLength) / PAGE_BYTES)));
    } catch (cause) {
      throw new OtError('LIMIT', `WebAssembly memory cannot grow to ${end} bytes`, undefined, { cause });
    }
    this.#heap = new Uint8Array(memory.buffer);
    this.#words = new Uint32Array(memory.buffer);
    this.#view = viewOf(this.#heap);
    return end;
  }
}
