import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, inject, test } from 'vitest';
import { findProgram } from '../support/requires.js';
import { binOf, installApp } from './install.js';
import { run } from './processes.js';
import { NATIVE, nodeTest } from './programs.js';

const { projects, tarball } = inject('packed');
const project = join(projects, 'without-addon');
const failingCompiler = join(project, 'failing-cc');

const buildNative = (CC) => run(project, [binOf(project, 'helix-ot'), 'build-native', '--json'], { CC });

beforeAll(async () => {
  await installApp(project, tarball);
  await rm(join(project, 'node_modules/helix-ot/native'), { recursive: true });
  const script = '#!/bin/sh\n[ "$1" = --version ] && echo 1.0 && exit\necho "error: out of luck" >&2\nexit 1\n';
  await writeFile(failingCompiler, script, { mode: 0o755 });
});

test('without the addon the servers run on WebAssembly, and say why once', async () => {
  const warnings = (await nodeTest(project, 'wasm-simd')).match(/running on the slower.*/g);
  expect(warnings).toEqual([expect.stringMatching(/wasm-simd back end, because.*is not built.*helix-ot build-native/)]);
});

test('forcing the missing back end fails', async () => {
  const attempt = nodeTest(project, 'wasm-simd', { env: { HELIX_OT_BACKEND: NATIVE } });
  await expect(attempt).rejects.toThrow(new RegExp(`the ${NATIVE} back end is unavailable.*is not built`));
});

// GCC 11 is the oldest compiler that is supported, and CI has it.
test('build-native restores the addon from the sources in the tarball', { timeout: 900_000 }, async () => {
  const { stdout } = await buildNative(findProgram('gcc-11') ?? 'cc');
  expect(JSON.parse(stdout).backend).toBe(NATIVE);
  expect(await nodeTest(project, NATIVE)).not.toContain('slower');
});

test("build-native shows a failing compiler's words, and keeps the addons that are there", async () => {
  await expect(buildNative(failingCompiler)).rejects.toThrow(/error: out of luck.*could not build the addons/s);
  await nodeTest(project, NATIVE);
});

test.each([
  ['fails', failingCompiler, /could not build the native addons \(error: out of luck\).*WebAssembly/],
  ['is missing', join(project, 'absent-cc'), /no C compiler answers.*WebAssembly/],
])("where the compiler %s, an install's build warns once and leaves WebAssembly", async (_, CC, warning) => {
  const step = "await (await import('./node_modules/helix-ot/scripts/build/native.js')).buildNativeOrWarn();";
  const { stderr } = await run(project, [process.execPath, '--input-type=module', '--eval', step], { CC });
  expect(stderr.trimEnd().split('\n')).toEqual([expect.stringMatching(warning)]);
  await nodeTest(project, 'wasm-simd');
});
