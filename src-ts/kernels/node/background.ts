import { markAsUntransferable } from 'node:worker_threads';
import type { Background, KernelArray, Kernels } from '../kernels.js';
import { checkStatus } from '../load.js';
import { loadAddon, NATIVE_BACKENDS } from './native.js';

/** Stops an array's memory from being taken away under another thread. That cannot be done if it is resizable. */
function hold(value: KernelArray | number): boolean {
  if (!ArrayBuffer.isView(value)) return true;
  const buffer: ArrayBuffer & { resizable?: boolean } = Reflect.get(
    Uint8Array.prototype,
    'buffer',
    value,
  ) as ArrayBuffer;
  markAsUntransferable(buffer);
  return !buffer.resizable;
}

/** Runs native kernels on libuv's thread pool, in place on the caller's arrays. Other back ends have no threads. */
export function inBackground<K extends Kernels>({ backend }: K): Background<K> | undefined {
  if (!NATIVE_BACKENDS.includes(backend)) return undefined;
  const addon = loadAddon(backend);
  const entries = Object.entries(addon.background).map(([name, entry]) => [
    name,
    async (...args: (KernelArray | number)[]) =>
      checkStatus(name, await (args.every(hold) ? entry : addon[name])(...args)),
  ]);
  return Object.fromEntries(entries);
}

/** Moves an array that is already filled, and will be read at random for a long time, to huge pages. */
export async function moveToHugePages({ backend }: Kernels, bytes: Uint8Array): Promise<void> {
  if (NATIVE_BACKENDS.includes(backend)) await loadAddon(backend).background.preferHugePages(bytes, 1);
}

/** Gives a function that frees an array at once and leaves it empty, unless it is only part of its buffer. */
export function freeingWith({ backend }: Kernels): (bytes: Uint8Array) => void {
  const addon = NATIVE_BACKENDS.includes(backend) ? loadAddon(backend) : undefined;
  return ({ buffer, length }) => {
    if (buffer.byteLength === length) addon?.detach(buffer);
  };
}
