import { checkBytes } from '../arguments.js';
import type { AesKernels } from '../kernels/generated/aes.js';

const BLOCK = 16;

/** AES, in constant time on every back end. */
export interface AesPrimitives {
  /**
   * AES-128 or AES-256 in CTR mode, with a 128-bit big-endian counter, as OpenSSL's.
   * @param out Takes the result in place of a new array. It may be `data`, but may not overlap it otherwise.
   */
  aesCtr(key: Uint8Array, counter: Uint8Array, data: Uint8Array, out?: Uint8Array): Uint8Array;
}

export function aesPrimitives(kernels: AesKernels): AesPrimitives {
  return {
    aesCtr(key, counter, data, out) {
      checkBytes('key', key);
      if (key.length !== 16 && key.length !== 32) throw new RangeError('key must be 16 or 32 bytes long');
      checkBytes('counter', counter, BLOCK);
      checkBytes('data', data);
      const result = out ?? new Uint8Array(data.length);
      checkBytes('out', result, data.length);
      kernels.aesCtr(result, key, key.length, counter, data, data.length);
      return result;
    },
  };
}
