// The binding for the native addons, which `#native` resolves to under Node.
import { createRequire } from 'node:module';
import { Socket } from 'node:net';
import { isBytes } from '../../util/arguments.js';
import { bytesOf } from '../../util/bytes.js';
import type { Backend, Background, Binding, Entry, KernelArray } from '../kernels.js';

/** What a back end needs of the processor, and the bit of src-c/backend/cpu.h that says that it is there. */
const NEEDS: Partial<Record<Backend, { bit: number; features: string }>> = {
  avx512: { bit: 8, features: 'AVX-512 F, BW, DQ, VL, IFMA, VBMI, VBMI2 and VNNI, GFNI, VAES and VPCLMUL' },
  x86: { bit: 1, features: 'SSE3 to AVX2, BMI1, BMI2, POPCNT, AES-NI and PCLMUL' },
  neon: { bit: 4, features: "ARM's NEON, AES, PMULL and SHA" },
};

/** An array this large is worth huge pages. */
const LARGE_BYTES = 2 ** 23;

export type Addon = Record<string, Entry> & {
  background: Background<Record<string, Entry>>;
  cpuFeatures(mask?: number): number;
  detach(buffer: ArrayBufferLike): void;
};

export const NATIVE_BACKENDS: readonly Backend[] =
  process.arch === 'arm64' ? ['neon', 'portable'] : ['avx512', 'x86', 'portable'];

export const forcedBackend = (): string | undefined => process.env.HELIX_OT_BACKEND || undefined;

/** Loads an addon, or throws why it cannot be used here. */
export function loadAddon(backend: Backend): Addon {
  const needs = NEEDS[backend];
  if (needs && !(loadAddon('portable').cpuFeatures() & needs.bit)) {
    throw new Error(`this processor lacks one of ${needs.features}`);
  }
  const platform = `${process.platform}-${process.arch}`;
  try {
    // A bundler that sees a plain call tries to bundle the addon, and Turbopack then fails the build.
    return Reflect.apply(createRequire(import.meta.url), undefined, [`../../../native/${platform}/${backend}.node`]);
  } catch (cause) {
    const state = (cause as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND' ? 'is not built' : 'does not load';
    throw new Error(`the native addon for ${platform} ${state}; "npx helix-ot build-native" compiles it`, { cause });
  }
}

export function bindNative(backend: Backend): Binding {
  const addon = loadAddon(backend);
  const pin = (array: KernelArray): (() => void) => {
    if (array.byteLength >= LARGE_BYTES) addon.preferHugePages(bytesOf(array), 0);
    return () => {};
  };
  const pinScratch = (array: KernelArray): (() => void) => {
    pin(array);
    return () => array.fill(0);
  };
  return { entry: (name) => addon[name], pin, pinScratch };
}

/**
 * Gives a function that frees each chunk of a socket once its only reader has copied it. Node allocates every read, and
 * left to the collector, those cost a fast link a fifth of its speed. Other streams' chunks may be someone's own arrays.
 * Call it before that reader listens.
 */
export function freeingReadsOf(stream: object): ((chunk: unknown) => void) | undefined {
  if (!(stream instanceof Socket) || !NATIVE_BACKENDS.includes((forcedBackend() ?? 'portable') as Backend)) return;
  let addon: Addon;
  try {
    addon = loadAddon('portable');
  } catch {
    return;
  }
  // A listener that has left may still hold a chunk, and one added by `once` leaves before it is called.
  let readers = stream.listenerCount('data') + stream.listenerCount('readable');
  stream.on('newListener', (event) => {
    if (event === 'data' || event === 'readable') readers++;
  });
  let { bytesRead } = stream;
  return (chunk) => {
    const justRead = stream.bytesRead - bytesRead;
    bytesRead += justRead;
    const own = isBytes(chunk) && chunk.length === justRead && chunk.buffer.byteLength === justRead;
    if (own && readers === 1) addon.detach(chunk.buffer);
  };
}
