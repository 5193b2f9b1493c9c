// What `#native` resolves to outside Node.
import type { Backend, Binding } from './kernels.js';

export const NATIVE_BACKENDS: readonly Backend[] = [];

export const forcedBackend = (): string | undefined => undefined;

export function bindNative(_backend: Backend): Binding {
  throw new Error('native addons need Node');
}

export const freeingReadsOf = (_stream: object): ((chunk: unknown) => void) | undefined => undefined;
