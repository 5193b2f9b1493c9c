import { loadPrimitives } from 'helix-ot/primitives';
import { expect, test } from 'vitest';
import { BACKENDS } from '../support/backends.js';

test.each(BACKENDS)('loads all three families on %s', async (backend) => {
  const { backend: loaded, x25519Base, mlKem768KeyGen, aesCtr } = await loadPrimitives({ backend });
  expect(loaded).toBe(backend);
  expect(x25519Base(new Uint8Array(32))).toHaveLength(32);
  expect(mlKem768KeyGen(new Uint8Array(64)).publicKeys).toHaveLength(1184);
  expect(aesCtr(new Uint8Array(16), new Uint8Array(16), new Uint8Array(5))).toHaveLength(5);
});

test('picks the fastest back end, and refuses an unknown one', async () => {
  expect((await loadPrimitives()).backend).toBe(BACKENDS[0]);
  await expect(loadPrimitives({ backend: 'gpu' })).rejects.toThrow('backend must be one of');
});
