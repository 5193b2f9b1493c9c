import { expect, test, vi } from 'vitest';
import { loadCurve25519Kernels } from '../../src-ts/kernels/generated/curve25519.js';
import { loadDealerKernels } from '../../src-ts/kernels/generated/dealer.js';

const processor = vi.hoisted(() => ({ lacks: [] }));

vi.mock('#native', async (original) => ({
  ...(await original()),
  NATIVE_BACKENDS: ['avx512', 'x86', 'portable'],
  forcedBackend: () => undefined,
  bindNative(backend) {
    if (processor.lacks.includes(backend)) throw new Error(`this processor is no ${backend}`);
    return { entry: () => () => 0 };
  },
}));

test('off x86, tables are dealt by the portable addon and the curve runs on WebAssembly', async () => {
  processor.lacks = ['avx512', 'x86'];
  expect(await loadDealerKernels()).toMatchObject({
    backend: 'portable',
    shortfall: expect.stringContaining('no x86'),
  });
  expect((await loadCurve25519Kernels()).backend).toBe('wasm-simd');
  expect((await loadCurve25519Kernels('portable')).backend).toBe('portable');
  await expect(loadDealerKernels('x86')).rejects.toMatchObject({ code: 'UNSUPPORTED' });
});

test('without AVX-512, x86 runs with no warning, and asking for avx512 says what is missing', async () => {
  processor.lacks = ['avx512'];
  expect(await loadDealerKernels()).toMatchObject({ backend: 'x86', shortfall: undefined });
  await expect(loadDealerKernels('avx512')).rejects.toThrow(/avx512 back end is unavailable.*no avx512/);
  processor.lacks = [];
  expect((await loadDealerKernels()).backend).toBe('avx512');
});
