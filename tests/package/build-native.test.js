import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, inject, test } from 'vitest';
import { binOf, installApp } from './install.js';
import { run } from './processes.js';
import { NATIVE, nodeTest } from './programs.js';

const { projects, tarball } = inject('packed');
const project = join(projects, 'without-addon');

beforeAll(async () => {
  await installApp(project, tarball);
  await rm(join(project, 'node_modules/helix-ot/native'), { recursive: true });
});

test('without the addon the servers run on WebAssembly, and say why once', async () => {
  const warnings = (await nodeTest(project, 'wasm-simd')).match(/running on the slower.*/g);
  expect(warnings).toEqual([expect.stringMatching(/wasm-simd back end, because.*is not built.*helix-ot build-native/)]);
});

test('forcing the missing back end fails', async () => {
  const attempt = nodeTest(project, 'wasm-simd', { env: { HELIX_OT_BACKEND: NATIVE } });
  await expect(attempt).rejects.toThrow(new RegExp(`the ${NATIVE} back end is unavailable.*is not built`));
});

test('build-native restores the addon from the sources in the tarball', { timeout: 900_000 }, async () => {
  const { stdout } = await run(project, [binOf(project, 'helix-ot'), 'build-native', '--json']);
  expect(JSON.parse(stdout).backend).toBe(NATIVE);
  expect(await nodeTest(project, NATIVE)).not.toContain('slower');
});
