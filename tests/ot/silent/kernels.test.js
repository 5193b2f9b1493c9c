import { describe, expect, test } from 'vitest';
import { loadSilentKernels } from '../../../src-ts/kernels/generated/silent.js';
import { PATHS } from '../../support/aes-model.js';
import { misaligned, seeded } from '../../support/bytes.js';
import { range } from '../../support/range.js';
import * as model from './algebra.js';

const { fromBlocks, toBlocks, toNumber } = model;
const draw = seeded('silent kernels');
const random = (length) => misaligned(draw(length));
const blank = (blocks) => misaligned(new Uint8Array(16 * blocks));
const part = (items, i, length) => items.slice(i * length, (i + 1) * length);

describe.each(PATHS)("Ferret's kernels on %s", (_, backend, within) => {
  const withKernels = (name, body) => test(name, () => within(async () => body(await loadSilentKernels(backend))));

  withKernels("grow the model's trees, with a hole at every place of a small one", (kernels) => {
    for (const [depth, trees] of [
      [2, 4],
      [4, 16],
      [8, 2],
    ]) {
      const [keys, roots, delta] = [random(16 * trees), random(16 * trees), toNumber(random(16)) | 1n];
      const holes = range(trees).map((i) => (i * 157) % 2 ** depth);
      const qs = toBlocks(random(16 * trees * depth)).map((q) => q & ~1n);
      const ts = qs.map((q, i) => ((holes[Math.floor(i / depth)] >> (i % depth)) & 1 ? q : q ^ delta));
      const grown = toBlocks(roots).map((root, i) =>
        model.senderTree(part(keys, i, 16), root, delta, part(qs, i, depth)),
      );

      const [v, w, corrections] = [blank(trees << depth), blank(trees << depth), blank(trees * depth)];
      kernels.silentSenderTrees(v, corrections, fromBlocks(qs), roots, fromBlocks([delta]), keys, depth, trees);
      expect(toBlocks(v)).toEqual(grown.flatMap(({ leaves }) => leaves));
      expect(toBlocks(corrections)).toEqual(grown.flatMap((tree) => tree.corrections));

      kernels.silentReceiverTrees(w, corrections, fromBlocks(ts), keys, depth, trees);
      const noisy = grown.flatMap(({ leaves }, i) => leaves.map((leaf, j) => (j === holes[i] ? leaf ^ delta : leaf)));
      expect(toBlocks(w)).toEqual(noisy);
    }
  });

  withKernels('make what the model makes of corrections that are not honest', (kernels) => {
    const [key, corrections, ts, leaves] = [random(16), random(16 * 6), random(16 * 6), blank(64)];
    kernels.silentReceiverTrees(leaves, corrections, ts, key, 6, 1);
    expect(toBlocks(leaves)).toEqual(model.receiverTree(key, toBlocks(corrections), toBlocks(ts)).leaves);
  });

  withKernels("add up the model's check, from the first leaf to the last", (kernels) => {
    const [seed, leaves, start] = [random(32), random(16 * 128), random(16)];
    const added = (kernel, ...args) => {
      const total = misaligned(start);
      kernel(total, ...args);
      return toNumber(total) ^ toNumber(start);
    };
    for (const span of [0, 37_438]) {
      expect(added(kernels.silentWeigh, leaves, seed, span, 2)).toBe(model.weigh(toBlocks(leaves), seed, 64 * span));
    }
    expect(added(kernels.silentPack, leaves)).toBe(model.pack(toBlocks(leaves)));

    const [depth, trees] = [11, 70];
    const ts = random(16 * depth * trees);
    const holeOf = (tree) => range(depth).reduce((hole, l) => hole + (~ts[16 * (tree * depth + l)] & 1) * 2 ** l, 0);
    const atHoles = range(trees).map((tree) => model.coefficient(seed, (tree << depth) + holeOf(tree)));
    expect(added(kernels.silentWeighHoles, ts, seed, depth, trees)).toBe(model.sum(atHoles));
  });

  withKernels("encode by the model's rows, for each size of secret", (kernels) => {
    for (const [bits, span] of [
      [3, 0],
      [16, 1],
      [17, 37_438],
    ]) {
      const [seed, secret, leaves, out] = [random(32), random(16 << bits), random(16 * 128), blank(128)];
      kernels.silentEncode(out, leaves, secret, seed, bits, span, 2);
      const added = (j) => model.row(seed, 64 * span + j, bits).map((i) => toNumber(part(secret, i, 16)));
      expect(toBlocks(out)).toEqual(toBlocks(leaves).map((leaf, j) => leaf ^ model.sum(added(j))));
    }
  });

  withKernels('move choices in and out of bit 0, at counts around a byte', (kernels) => {
    for (const count of [0, 1, 7, 8, 9, 17]) {
      const [cots, bits] = [random(16 * count), random(Math.ceil(count / 8))];
      const bit = (i) => BigInt((bits[i >> 3] >> (i & 7)) & 1);
      const marked = toBlocks(cots).map((cot, i) => (cot & ~1n) | bit(i));
      kernels.silentMark(cots, bits, count);
      expect(toBlocks(cots)).toEqual(marked);

      const rest = misaligned(bits);
      kernels.silentAddChoices(rest, cots, count);
      expect([...rest]).toEqual([...bits].map((byte, i) => (i < count >> 3 ? 0 : byte & (0xff << (count & 7)))));
    }
  });
});
