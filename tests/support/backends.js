import { loadReceiverKernels } from '../../src-ts/kernels/generated/receiver.js';
import { loadAddon, NATIVE_BACKENDS } from '../../src-ts/kernels/node/native.js';
import { HAS_AVX512, lacks } from './requires.js';

/** The back ends that this machine runs: in CI, all that its processor can. */
export const BACKENDS = [];
for (const backend of [...NATIVE_BACKENDS, 'wasm-simd', 'js']) {
  if (backend === 'avx512' && !HAS_AVX512) {
    process.stderr.write('\n*** SKIPPING the avx512 back end, which this processor cannot run ***\n');
    continue;
  }
  const kernels = await loadReceiverKernels(backend).catch(() => undefined);
  if (!lacks(kernels, `the ${backend} back end`)) BACKENDS.push(backend);
}

/** Runs a test with VAES and VPCLMUL hidden from the x86 back end. */
export async function withoutWideInstructions(test) {
  const addon = loadAddon('x86');
  addon.cpuFeatures(1);
  try {
    return await test();
  } finally {
    addon.cpuFeatures(0xffffffff);
  }
}
