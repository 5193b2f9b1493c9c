import { type AesKernels, HASH_MMO, HASH_MMO_SIGMA, HASH_TMMO, MAX_GGM_DEPTH } from '../kernels/generated/aes.js';
import { checkBytes, checkInteger, countItems, isBytes, isLongWords, isWords } from '../util/arguments.js';
import { bytesOf, overlap } from '../util/bytes.js';

const BLOCK = 16;

/**
 * AES, in constant time on every back end, and the hashes of Guo, Katz, Wang and Yu (ePrint 2019/074). For those, `key`
 * is 16 public bytes and pi is AES-128 under it. Hashing q blocks under one key leaves about 128 - log2(q) bits of
 * security, so give each session a key of its own.
 *
 * Each call's `out` takes the result in place of a new array. It may be `data` or `blocks` itself, but may share no
 * other bytes with an input.
 */
export interface AesPrimitives {
  /** AES-128 or AES-256 in CTR mode, with a 128-bit big-endian counter, as OpenSSL's. */
  aesCtr(key: Uint8Array, counter: Uint8Array, data: Uint8Array, out?: Uint8Array): Uint8Array;
  /** pi(x) XOR x for each 16-byte block x. It is correlation robust. */
  mmo(key: Uint8Array, blocks: Uint8Array, out?: Uint8Array): Uint8Array;
  /** MMO of sigma(x), where sigma(low, high) = (high, low XOR high). It is circular correlation robust. */
  mmoSigma(key: Uint8Array, blocks: Uint8Array, out?: Uint8Array): Uint8Array;
  /**
   * pi(pi(x) XOR t) XOR pi(x), which is tweakable circular correlation robust. Tweaks are little-endian.
   * @param tweaks One for each block: numbers, or 16 bytes each in a `Uint8Array`. A lone number is the first block's, and
   * each further block gets one more.
   */
  tmmo(
    key: Uint8Array,
    blocks: Uint8Array,
    tweaks: number | readonly number[] | Uint32Array | BigUint64Array | Uint8Array,
    out?: Uint8Array,
  ): Uint8Array;
  /**
   * The 2^depth leaves of a GGM tree, from left to right. The children of s are MMO(s XOR 1) and MMO(s XOR 2).
   * @param root 16 uniformly random bytes.
   * @param depth At most 24. A leaf can be the root of a further tree.
   */
  ggmTree(key: Uint8Array, root: Uint8Array, depth: number, out?: Uint8Array): Uint8Array;
}

/** The caller's `out`, which may be the input itself, or else a new array of the input's length. */
function outputFor(name: string, input: Uint8Array, given: Uint8Array | undefined): Uint8Array {
  const out = given ?? new Uint8Array(input.length);
  checkBytes('out', out, input.length);
  if (overlap(out, input) && out.byteOffset !== input.byteOffset) {
    throw new RangeError(`out must be the same bytes as ${name}, or share none with it`);
  }
  return out;
}

function checkApart(out: Uint8Array, inputs: Record<string, Uint8Array>): void {
  for (const [name, input] of Object.entries(inputs)) {
    if (overlap(out, input)) throw new RangeError(`out must share no bytes with ${name}`);
  }
}

/** Requires a tweak for each of `count` blocks, and returns their bytes. */
function tweakBytes(tweaks: unknown, count: number): Uint8Array {
  if (isBytes(tweaks)) {
    checkBytes('tweaks', tweaks, count * BLOCK);
    return tweaks;
  }
  if (!Array.isArray(tweaks) && !isWords(tweaks) && !isLongWords(tweaks)) {
    throw new TypeError(
      'tweaks must be a number, an array of numbers, a Uint32Array, a BigUint64Array or a Uint8Array',
    );
  }
  if (tweaks.length !== count) throw new RangeError(`tweaks must hold ${count} numbers, one for each block`);
  if (!Array.isArray(tweaks)) return bytesOf(tweaks);
  for (const tweak of tweaks) checkInteger('each tweak', tweak, 0, Number.MAX_SAFE_INTEGER);
  return bytesOf(BigUint64Array.from(tweaks, BigInt));
}

export function aesPrimitives(kernels: AesKernels): AesPrimitives {
  function hash(kind: number, key: Uint8Array, blocks: Uint8Array, tweaks: unknown, given?: Uint8Array): Uint8Array {
    checkBytes('key', key, BLOCK);
    const count = countItems('blocks', blocks, BLOCK);
    const out = outputFor('blocks', blocks, given);
    checkApart(out, { key });
    if (typeof tweaks === 'number') {
      checkInteger('firstTweak', tweaks, 0, Number.MAX_SAFE_INTEGER);
      kernels.aesHash(out, kind, key, tweaks, blocks, count);
      return out;
    }
    const bytes = tweakBytes(tweaks, count);
    checkApart(out, { tweaks: bytes });
    if (count > 0) kernels.aesHashTweaked(out, key, bytes, Math.log2(bytes.length / count / 4), blocks, count);
    return out;
  }

  return {
    aesCtr(key, counter, data, out) {
      checkBytes('key', key);
      if (key.length !== 16 && key.length !== 32) throw new RangeError('key must be 16 or 32 bytes long');
      checkBytes('counter', counter, BLOCK);
      checkBytes('data', data);
      const result = outputFor('data', data, out);
      checkApart(result, { key, counter });
      kernels.aesLongCtr(result, key, key.length, counter, data, data.length);
      return result;
    },
    mmo: (key, blocks, out) => hash(HASH_MMO, key, blocks, 0, out),
    mmoSigma: (key, blocks, out) => hash(HASH_MMO_SIGMA, key, blocks, 0, out),
    tmmo: (key, blocks, tweaks, out) => hash(HASH_TMMO, key, blocks, tweaks, out),
    ggmTree(key, root, depth, out) {
      checkBytes('key', key, BLOCK);
      checkBytes('root', root, BLOCK);
      checkInteger('depth', depth, 0, MAX_GGM_DEPTH);
      const leaves = out ?? new Uint8Array(BLOCK << depth);
      checkBytes('out', leaves, BLOCK << depth);
      checkApart(leaves, { key, root });
      kernels.ggmTree(leaves, key, root, depth);
      return leaves;
    },
  };
}
