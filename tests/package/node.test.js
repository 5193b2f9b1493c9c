import { expect, inject, test } from 'vitest';
import { CANNOT_SEAL, entryPointResults, found, lookUp, sealedLookUp, useEntryPoints } from './jobs.js';
import { inProcess, NATIVE, nodeTest } from './programs.js';

const { app } = inject('packed');
const inNode = (job, ...flags) => inProcess(app, [process.execPath, ...flags, 'command.js'], job);

test('the tarball does a lookup on its native addon, without a warning', async () => {
  expect(await nodeTest(app, NATIVE)).not.toContain('slower');
});

test.each(['portable', 'wasm-simd', 'js'])('HELIX_OT_BACKEND forces %s, without a warning', async (backend) => {
  expect(await nodeTest(app, backend, { env: { HELIX_OT_BACKEND: backend } })).not.toContain('slower');
});

test('HELIX_OT_BACKEND must name a back end', async () => {
  const attempt = nodeTest(app, NATIVE, { env: { HELIX_OT_BACKEND: 'fastest' } });
  await expect(attempt).rejects.toThrow(/HELIX_OT_BACKEND must be/);
});

test('a sealed lookup works', async () => {
  expect(await inNode(sealedLookUp())).toEqual(found(NATIVE));
});

test('the other entry points work', async () => {
  expect(await inNode(useEntryPoints())).toEqual(await entryPointResults(NATIVE));
});

test('with neither addons nor WebAssembly, all runs on js but sealed links', async () => {
  const flags = ['--no-addons', '--no-expose-wasm'];
  expect(await inNode(lookUp(), ...flags)).toEqual(found('js'));
  expect(await inNode(sealedLookUp(), ...flags)).toEqual(CANNOT_SEAL);
});
