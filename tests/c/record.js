// Records the kernel calls that the scenarios make, so that each check starts from real keys, points and states.
import { rmSync } from 'node:fs';
import { loadAesKernels } from '../../dist/kernels/generated/aes.js';
import { loadExtensionKernels } from '../../dist/kernels/generated/extension.js';
import {
  LATTICE_KEY_WORDS,
  LATTICE_PACKING_WORDS,
  LATTICE_ROW_STRIDE,
  LATTICE_SCRATCH_LEN,
  LATTICE_SPARE_SUMS,
  loadScanKernels,
} from '../../dist/kernels/generated/scan.js';
import { loadSilentKernels } from '../../dist/kernels/generated/silent.js';
import { loadTableKernels } from '../../dist/kernels/generated/table.js';
import { loadVoprfKernels } from '../../dist/kernels/generated/voprf.js';
import { generatorOf } from '../../dist/kernels/generator.js';
import { loadAddon } from '../../dist/kernels/node/native.js';
import { columnBytes } from '../../dist/ot/softspoken/matrix.js';
import { Matrix } from '../../dist/prf/matrix.js';
import { Suite } from '../../dist/prf/suite.js';
import { blockBytesOf } from '../../dist/replica/serve/one-server/prepare.js';
import { fromRoot } from '../../scripts/build/files.js';
import { excuseFor } from './exceptions.js';
import { generate, isArray, KERNELS, PLANTED, WORK } from './harness.js';
import { play, SCENARIOS } from './scenarios.js';

const NAME_BYTES = 52;
const MAX_CALLS = 10;

/** A larger call is kept only if its kernel has no other. */
const MAX_BYTES = 1 << 17;

/** Calls whose numbers fall in the same classes are likely to take the same paths, so only the first is kept. */
const classOf = (number) => (number <= 8 || number === 16 || number === 32 ? number : `>${number > 1024 ? 1024 : 8}`);

const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
export const sizeOf = ({ args }) => args.reduce((total, value) => total + (value.byteLength ?? 0), 0);

/** The positions of a call's secrets, less those that the exceptions excuse. */
function trackedIn({ kernel, args }) {
  const named = Object.fromEntries(kernel.parameters.map(({ name }, i) => [name, args[i]]));
  return kernel.parameters.flatMap(({ name, secret }, i) => (secret && !excuseFor(kernel.name, name, named) ? i : []));
}

/** Writes a call in the format of call.h, and returns its path. */
export function save(name, call, tracked = trackedIn(call)) {
  const header = Buffer.alloc(NAME_BYTES + 12);
  header.write(call.kernel.name);
  header.writeUInt32LE(
    tracked.reduce((bits, i) => bits | (1 << i), 0),
    NAME_BYTES,
  );
  header.writeInt32LE(call.status, NAME_BYTES + 4);
  const parts = call.args.flatMap((value) => [
    bytesOf(BigUint64Array.of(BigInt(value.byteLength ?? value))),
    ...(typeof value === 'number' ? [] : [bytesOf(value)]),
  ]);
  return generate(name, Buffer.concat([header, ...parts]));
}

/** The kernels that the public API never calls, which are there to compare others with. */
async function yardsticks({ backend, random }) {
  const suite = await Suite.load({ backend });
  new Matrix(suite, random(32)).timesBits(random(2 * suite.bytes), undefined, 'naive');
  (await loadAesKernels(backend)).aesStretch(new Uint8Array(9 * 3 * 16), random(9 * 16), 9, 3);
}

/** A peel that resumes from its saved state, as the public API's does only on a large table. */
async function resumedPeel({ backend }) {
  const kernels = await loadTableKernels(backend);
  const [progress, cells, queue, homes] = [4, 4 * 6, 6, 2].map((words) => new Uint32Array(words));
  kernels.peelLinkVartime(cells, 6, Uint32Array.of(0, 2, 4, 1, 3, 5), 0, 2);
  for (const steps of [6, 2, 3]) kernels.peelVartime(progress, cells, queue, 6, homes, 2, steps);
}

/** Both kinds of extension's streams, over more than one run. Two parties on `x86` would use only AES. */
async function extensionStreams({ backend, random }) {
  const kernels = await loadExtensionKernels(backend);
  const [blocks, stride, keys] = [35, columnBytes(35), random(32 * 16 * 16)];
  const [matrix, corrections] = [new Uint8Array(128 * stride), new Uint8Array(32 * 16 * blocks)];
  for (const byAes of [0, 1]) {
    kernels.extReceiverMatrix(matrix, corrections, keys, random(stride), random(16), 1, 1, 2, blocks, byAes, 1);
    kernels.extSenderMatrix(matrix, corrections, keys, random(16), 1, 2, blocks, byAes, 1);
  }
}

/** Ferret's kernels on a few trees, since the public API's calls are too large to replay and to fuzz many times. */
async function smallFerret({ backend, random }) {
  const kernels = await loadSilentKernels(backend);
  const [sum, seed, delta] = [random(16), random(32), random(16)];
  for (const [depth, trees] of [
    [2, 16],
    [6, 3],
    [11, 1],
  ]) {
    const [leaves, spans] = [new Uint8Array((16 * trees) << depth), (trees << depth) / 64];
    const [corrections, cots] = [random(16 * trees * depth), random(16 * trees * depth)];
    kernels.silentSenderTrees(leaves, corrections, cots, random(16 * trees), delta, random(16 * trees), depth, trees);
    kernels.silentReceiverTrees(leaves, corrections, cots, random(16 * trees), depth, trees);
    kernels.silentWeighHoles(sum, cots, seed, depth, trees);
    kernels.silentWeigh(sum, leaves, seed, 5, spans);
    kernels.silentEncode(new Uint8Array(leaves.length), leaves, random(16 << depth), seed, depth, 5, spans);
  }
  kernels.silentPack(sum, random(16 * 128));
  kernels.silentMark(random(16 * 19), random(3), 19);
  kernels.silentAddChoices(random(3), random(16 * 19), 19);
}

/** Proofs that share their vectors, which a sender makes only when several requests wait. Most of these elements are invalid. */
async function sharedProofs({ backend, random }) {
  const kernels = await loadVoprfKernels(backend);
  const [ends, key] = [Uint32Array.of(1, 3, 4, 5, 6), random(32)];
  const [evaluated, proofs, generator] = [new Uint8Array(6 * 32), new Uint8Array(5 * 64), generatorOf(kernels)];
  kernels.voprfBlindEvaluate(
    evaluated,
    proofs,
    key,
    random(32),
    key,
    random(5 * 64),
    random(6 * 32),
    6,
    ends,
    5,
    generator,
    1,
  );
}

/** A DPF that is expanded in two tiers, as only that of a large replica is, and one that is narrowed to a shard. */
async function deepDpf({ backend, random }) {
  const kernels = await loadScanKernels(backend);
  kernels.selectByDpf(new Uint32Array(2 ** 13 + 5), random(218), 2 ** 16 + 300, 17, 1, 0, 1);
  kernels.narrowDpf(new Uint8Array(2 * 82), random(2 * 218), 17, 9, 0x5a, 2);
}

/** One server's kernels. A real pass has too many bytes to replay and to fuzz many times, except where a block must. */
async function smallOneServer({ backend, random }) {
  const kernels = await loadScanKernels(backend);
  const words = (count) => new Uint32Array(random(4 * count).buffer);
  kernels.latticePaths(new Uint8Array(5 * 3 * 32), random(16 * 32), 5, 3);
  const block = new Uint8Array(blockBytesOf(96));
  kernels.latticePrepare(block, new Uint8Array(LATTICE_SCRATCH_LEN), random(2051 * LATTICE_ROW_STRIDE), 2051, 96, 1);
  kernels.latticePack(words(3 * LATTICE_PACKING_WORDS), block, words(3 * LATTICE_KEY_WORDS), 96, 3);
  for (const [rows, rowBytes, lookups] of [
    [37, 2048, 1],
    [35, 100, 2],
    [67, 164, 3],
  ]) {
    const [requests, selectors] = [random(lookups * 2 * (12288 + Math.ceil((rows * 21) / 8))), words(rows * lookups)];
    const [columns, parts] = [rowBytes + 32, 2];
    const sums = words(parts * lookups * (columns + LATTICE_SPARE_SUMS));
    const packings = words(Math.ceil(columns / 2048) * lookups * LATTICE_PACKING_WORDS);
    kernels.latticeReadKeys(words(lookups * LATTICE_KEY_WORDS), requests, rows, 21, lookups);
    kernels.latticeReadSelectors(selectors, requests, rows, 21, lookups, 1);
    const part = sums.subarray(sums.length / parts);
    kernels.latticeScan(part, selectors, random(rows * rowBytes), rows, rowBytes, 32, columns, lookups);
    kernels.latticeFinish(new Uint8Array((lookups * columns * 10) / 8), sums, packings, columns, parts, lookups);
  }
}

/** Zeros for each array, and for each number 16, which is the length of most. */
const plantedCall = (kernel) => ({
  kernel,
  status: kernel.name === 'plantedShift' ? 1 : 0,
  args: kernel.parameters.map((parameter) => {
    if (isArray(parameter)) return new Uint8Array(Number(parameter.bounds) || 16);
    return parameter.name === 'index' ? 0 : 16;
  }),
});

/** @returns Calls of `{ kernel, args, status, path }`, with the arguments as they were beforehand. */
export async function recordCalls() {
  process.env.HELIX_OT_BACKEND = 'x86'; // For tables, which take no option.
  const addon = loadAddon('x86');
  const originals = { ...addon };
  const seen = new Map();
  for (const kernel of KERNELS) {
    addon[kernel.name] = (...args) => {
      const key = `${kernel.name} ${args.filter((value) => typeof value === 'number').map(classOf)}`;
      if (seen.has(key)) return originals[kernel.name](...args);
      const call = {
        kernel,
        args: args.map((value) => (value.buffer ? Uint8Array.prototype.slice.call(value) : value)),
      };
      call.status = originals[kernel.name](...args);
      if (call.status >= 0) seen.set(key, call);
      return call.status;
    };
  }
  // Calls that would go to another thread are made on this one, where they are recorded.
  addon.background = { ...originals.background, ...Object.fromEntries(KERNELS.map(({ name }) => [name, addon[name]])) };
  await play(extensionStreams, { backend: 'x86' });
  const alwaysKept = new Set(seen.values());
  for (const scenario of [
    smallFerret,
    ...Object.values(SCENARIOS),
    yardsticks,
    resumedPeel,
    sharedProofs,
    deepDpf,
    smallOneServer,
  ])
    await play(scenario, { backend: 'x86' });
  Object.assign(addon, originals);

  const real = KERNELS.flatMap((kernel) => {
    const calls = [...seen.values()].filter((call) => call.kernel === kernel).sort((a, b) => sizeOf(a) - sizeOf(b));
    const small = calls.filter((call, i) => i === 0 || sizeOf(call) <= MAX_BYTES);
    return small.filter((call, i) => alwaysKept.has(call) || i % Math.ceil(small.length / MAX_CALLS) === 0);
  });
  rmSync(fromRoot(WORK, 'calls'), { recursive: true, force: true });
  return [...real, ...PLANTED.kernels.map(plantedCall)].map((call, i) => ({
    ...call,
    path: save(`calls/${call.kernel.name}/${i}`, call),
  }));
}
