import type { Background, KernelArray, Kernels } from './kernels.js';
import { checkStatus } from './load.js';
import { loadAddon, NATIVE_BACKENDS } from './native.js';

/** Runs native kernels on libuv's thread pool, in place on the caller's arrays. Other back ends have no threads. */
export function inBackground<K extends Kernels>({ backend }: K): Background<K> | undefined {
  if (!NATIVE_BACKENDS.includes(backend)) return undefined;
  const entries = Object.entries(loadAddon(backend).background).map(([name, entry]) => [
    name,
    async (...args: (KernelArray | number)[]) => checkStatus(name, await entry(...args)),
  ]);
  return Object.fromEntries(entries);
}

/** Moves an array that is already filled, and will be read at random for a long time, to huge pages. */
export async function moveToHugePages({ backend }: Kernels, bytes: Uint8Array): Promise<void> {
  if (NATIVE_BACKENDS.includes(backend)) await loadAddon(backend).background.preferHugePages(bytes, 1);
}
