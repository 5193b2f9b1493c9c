import { expect, test, vi } from 'vitest';
import { loadCurve25519Kernels } from '../../src-ts/kernels/generated/curve25519.js';
import { loadDealerKernels } from '../../src-ts/kernels/generated/dealer.js';

vi.mock('#native', async (original) => ({
  ...(await original()),
  NATIVE_BACKENDS: ['x86', 'portable'],
  forcedBackend: () => undefined,
  bindNative(backend) {
    if (backend === 'x86') throw new Error('this processor is no x86');
    return { entry: () => () => 0 };
  },
}));

test('off x86, tables are dealt by the portable addon and the curve runs on WebAssembly', async () => {
  expect(await loadDealerKernels()).toMatchObject({
    backend: 'portable',
    shortfall: expect.stringContaining('no x86'),
  });
  expect((await loadCurve25519Kernels()).backend).toBe('wasm-simd');
  expect((await loadCurve25519Kernels('portable')).backend).toBe('portable');
  await expect(loadDealerKernels('x86')).rejects.toMatchObject({ code: 'UNSUPPORTED' });
});
