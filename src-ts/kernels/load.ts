// The one place that chooses a back end.
import { bindNative, forcedBackend, NATIVE_BACKENDS } from '#native';
import { checkOneOf } from '../util/arguments.js';
import { OtError } from '../util/errors.js';
import { type Backend, type Binding, type Entry, type Kernels, REFUSED, type Signature } from './kernels.js';
import { WasmBinding } from './wasm.js';
import type * as WasmSource from './wasm-source.js';

const BACKENDS: Backend[] = ['avx512', 'x86', 'neon', 'portable', 'wasm-simd', 'js'];

export interface KernelModule {
  source: typeof WasmSource;
  /** Whether WebAssembly runs this module faster than the portable addon does. */
  prefersWasm: boolean;
  signatures: Record<string, Signature>;
  /** A module is instantiated once for each back end. */
  bindings?: Partial<Record<Backend, Promise<Binding>>>;
}

async function bind({ source }: KernelModule, backend: Backend): Promise<Binding> {
  if (backend === 'js') return new WasmBinding(await source.importJs());
  if (backend === 'wasm-simd') return new WasmBinding((await WebAssembly.instantiate(await source.compile())).exports);
  return bindNative(backend);
}

/** Returns a kernel's status, or throws its entry's refusal. */
export function checkStatus(name: string, status: number): number {
  if (status >= REFUSED + 16) return status;
  throw new RangeError(`argument ${status - REFUSED + 1} of the kernel ${name} has the wrong type, length or range`);
}

/**
 * Loads a module's kernels on the back end named, else on the one in `HELIX_OT_BACKEND`, else on the fastest.
 * @throws {@link OtError} `UNSUPPORTED` if that back end, or every one, is missing.
 */
export async function loadKernels(module: KernelModule, named?: Backend): Promise<Kernels> {
  const forced = named ?? forcedBackend();
  if (forced !== undefined) {
    checkOneOf<Backend>(named ? 'backend' : 'HELIX_OT_BACKEND', forced, BACKENDS);
  }
  const ahead = NATIVE_BACKENDS.filter((backend) => backend !== 'portable' || !module.prefersWasm);
  const candidates = new Set<Backend>(forced ? [forced] : [...ahead, 'wasm-simd', ...NATIVE_BACKENDS, 'js']);
  const bindings = module.bindings ?? {};
  module.bindings = bindings;
  let shortfall: string | undefined;
  for (const backend of candidates) {
    try {
      bindings[backend] ??= bind(module, backend);
      const binding = await bindings[backend];
      const entries = Object.entries(module.signatures).map(([name, signature]): [string, Entry] => {
        const entry = binding.entry(name, signature);
        return [name, (...args) => checkStatus(name, entry(...args))];
      });
      return { ...Object.fromEntries(entries), backend, shortfall, pin: binding.pin, pinScratch: binding.pinScratch };
    } catch (error) {
      bindings[backend] = undefined;
      // Most processors lack AVX-512, and `x86` is then no cause for a warning.
      if (backend === 'avx512' && !forced) continue;
      shortfall = `the ${backend} back end is unavailable: ${(error as Error).message}`;
    }
  }
  throw new OtError('UNSUPPORTED', `${shortfall}`);
}
