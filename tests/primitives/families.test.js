import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { loadAes, loadCurve25519, loadMlKem } from 'helix-ot/primitives';
import { expect, test } from 'vitest';

test.each([
  ['loadAes', 'aes', 'tmmo'],
  ['loadCurve25519', 'curve25519', 'x25519'],
  ['loadMlKem', 'mlkem', 'mlKem768KeyGen'],
])('a page that imports only %s bundles only the module %s', async (name, module, method) => {
  expect(await { loadAes, loadCurve25519, loadMlKem }[name]({ backend: 'wasm-simd' })).toMatchObject({
    backend: 'wasm-simd',
    [method]: expect.any(Function),
  });
  const resolveDir = fileURLToPath(new URL('../..', import.meta.url));
  const stdin = { contents: `export { ${name} } from 'helix-ot/primitives';`, resolveDir };
  const { metafile } = await build({ stdin, bundle: true, format: 'esm', write: false, metafile: true });
  const bundled = Object.entries(Object.values(metafile.outputs)[0].inputs).filter(
    ([, input]) => input.bytesInOutput > 0,
  );
  const modules = bundled.flatMap(([path]) => /wasm\/(\w+)\./.exec(path)?.[1] ?? []);
  expect([...new Set(modules)]).toEqual([module]);
});
