// AES and the fixed-key hashes. The kernels are called directly, so that every contestant writes to a reused buffer.
import { ctr } from '@noble/ciphers/aes.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { HASH_MMO, HASH_MMO_SIGMA, HASH_TMMO, loadAesKernels } from '../../dist/kernels/generated/aes.js';
import { aesPrimitives } from '../../dist/primitives/aes.js';
import { randomBytes } from '../../dist/util/random.js';
import { race, speedup, TIMED_BACKENDS } from './measure.js';

const [key, counter] = [randomBytes(16), randomBytes(16)];

export async function ctrInWebAssembly() {
  const { aesCtr } = aesPrimitives(await loadAesKernels('wasm-simd'));
  const [data, out] = [new Uint8Array(1 << 18), new Uint8Array(1 << 18)];
  // Enough rounds to outlast a browser's start, which competes for the cores and delays its optimising compiler.
  const best = await race(
    { ours: () => aesCtr(key, counter, data, out), noble: () => ctr(key, counter).encrypt(data, out) },
    { rounds: 50 },
  );
  const [ours, baseline] = [best.ours, best.noble].map((ms) => (ms * 1e6) / (data.length / 16));
  const name = 'AES-128-CTR, 256 KiB, wasm-simd';
  return [speedup({ name, unit: 'ns/block', ours, baseline, against: '@noble/ciphers', atLeast: 2.5 })];
}

/** A call's fixed cost, which includes a key schedule, is part of each figure. */
export async function hashesByBatch() {
  const rows = [];
  for (const backend of TIMED_BACKENDS) {
    const kernels = await loadAesKernels(backend);
    for (const count of [1, 2, 4, 8, 4096]) {
      const [blocks, out] = [randomBytes(16 * count), new Uint8Array(16 * count)];
      const calls = Math.ceil(256 / count);
      const repeated = (work) => () => {
        for (let call = 0; call < calls; call++) work();
      };
      const hash = (kind) => repeated(() => kernels.aesHash(out, kind, key, 0, blocks, count));
      const contestants = {
        'Fixed-key AES': repeated(() => kernels.aesLongCtr(out, key, key.length, counter, blocks, blocks.length)),
        MMO: hash(HASH_MMO),
        'MMO with sigma': hash(HASH_MMO_SIGMA),
        TMMO: hash(HASH_TMMO),
        're-keyed AES': repeated(() => kernels.aesStretch(out, blocks, count, 1)),
        sha256: repeated(() => {
          for (let at = 0; at < blocks.length; at += 16) sha256(blocks.subarray(at, at + 16));
        }),
      };
      const { sha256: slowest, ...best } = await race(contestants, { rounds: 5, sampleMs: 10 });
      const each = (ms) => (ms * 1e6) / (calls * count);
      for (const [title, ms] of Object.entries(best)) {
        const name = `${title}, batch of ${count}, ${backend}`;
        const against = 'SHA-256 in @noble/hashes';
        rows.push(speedup({ name, unit: 'ns/block', ours: each(ms), baseline: each(slowest), against }));
      }
    }
  }
  return rows;
}

export async function ggmTree() {
  const depth = 20;
  const rows = [];
  for (const backend of TIMED_BACKENDS) {
    const kernels = await loadAesKernels(backend);
    const levels = Array.from({ length: depth + 1 }, (_, level) => new Uint8Array(16 << level));
    levels[0].set(randomBytes(16));
    const best = await race(
      {
        mmo: () => kernels.ggmTree(levels[depth], key, levels[0], depth),
        rekeyed() {
          for (let level = 0; level < depth; level++)
            kernels.aesStretch(levels[level + 1], levels[level], 1 << level, 2);
        },
      },
      { rounds: 5 },
    );
    const name = `GGM tree of 2^${depth} leaves on MMO, ${backend}`;
    rows.push(
      speedup({ name, unit: 'ms', ours: best.mmo, baseline: best.rekeyed, against: 'the tree on re-keyed AES' }),
    );
  }
  return rows;
}
