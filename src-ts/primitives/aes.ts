import { type AesKernels, HASH_MMO, HASH_MMO_SIGMA, HASH_TMMO, MAX_GGM_DEPTH } from '../kernels/generated/aes.js';
import { checkBytes, checkInteger, countItems } from '../util/arguments.js';

const BLOCK = 16;

/**
 * AES, in constant time on every back end, and the hashes of Guo, Katz, Wang and Yu (ePrint 2019/074). For those, `key`
 * is 16 public bytes and pi is AES-128 under it. Hashing q blocks under one key leaves about 128 - log2(q) bits of
 * security, so give each session a key of its own.
 */
export interface AesPrimitives {
  /**
   * AES-128 or AES-256 in CTR mode, with a 128-bit big-endian counter, as OpenSSL's.
   * @param out Takes the result in place of a new array. It may be `data`, but may not overlap it otherwise.
   */
  aesCtr(key: Uint8Array, counter: Uint8Array, data: Uint8Array, out?: Uint8Array): Uint8Array;
  /** pi(x) XOR x for each 16-byte block x. It is correlation robust. */
  mmo(key: Uint8Array, blocks: Uint8Array): Uint8Array;
  /** MMO of sigma(x), where sigma(low, high) = (high, low XOR high). It is circular correlation robust. */
  mmoSigma(key: Uint8Array, blocks: Uint8Array): Uint8Array;
  /**
   * pi(pi(x) XOR t) XOR pi(x), which is tweakable circular correlation robust. Block i gets the tweak t = firstTweak + i,
   * little-endian.
   */
  tmmo(key: Uint8Array, blocks: Uint8Array, firstTweak: number): Uint8Array;
  /**
   * The 2^depth leaves of a GGM tree, from left to right. The children of s are MMO(s XOR 1) and MMO(s XOR 2).
   * @param root 16 uniformly random bytes.
   * @param depth At most 24. A leaf can be the root of a further tree.
   */
  ggmTree(key: Uint8Array, root: Uint8Array, depth: number): Uint8Array;
}

export function aesPrimitives(kernels: AesKernels): AesPrimitives {
  function hash(kind: number, key: Uint8Array, blocks: Uint8Array, firstTweak: number): Uint8Array {
    checkBytes('key', key, BLOCK);
    const count = countItems('blocks', blocks, BLOCK);
    checkInteger('firstTweak', firstTweak, 0, Number.MAX_SAFE_INTEGER);
    const out = new Uint8Array(blocks.length);
    kernels.aesHash(out, kind, key, firstTweak, blocks, count);
    return out;
  }

  return {
    aesCtr(key, counter, data, out) {
      checkBytes('key', key);
      if (key.length !== 16 && key.length !== 32) throw new RangeError('key must be 16 or 32 bytes long');
      checkBytes('counter', counter, BLOCK);
      checkBytes('data', data);
      const result = out ?? new Uint8Array(data.length);
      checkBytes('out', result, data.length);
      const shift = Math.abs(result.byteOffset - data.byteOffset);
      if (result.buffer === data.buffer && shift > 0 && shift < data.length) {
        throw new RangeError('out must be the same bytes as data, or share none with it');
      }
      kernels.aesLongCtr(result, key, key.length, counter, data, data.length);
      return result;
    },
    mmo: (key, blocks) => hash(HASH_MMO, key, blocks, 0),
    mmoSigma: (key, blocks) => hash(HASH_MMO_SIGMA, key, blocks, 0),
    tmmo: (key, blocks, firstTweak) => hash(HASH_TMMO, key, blocks, firstTweak),
    ggmTree(key, root, depth) {
      checkBytes('key', key, BLOCK);
      checkBytes('root', root, BLOCK);
      checkInteger('depth', depth, 0, MAX_GGM_DEPTH);
      const leaves = new Uint8Array(BLOCK << depth);
      kernels.ggmTree(leaves, key, root, depth);
      return leaves;
    },
  };
}
