import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { BROWSERS } from '../support/browser.js';
import { findProgram, lacks } from '../support/requires.js';
import { expectWorkingPage } from './bundled.js';
import { binOf, installTools } from './install.js';
import { entryPointResults, found, lookUp, sealedLookUp, useEntryPoints } from './jobs.js';
import { site } from './pages.js';
import { run } from './processes.js';
import { inProcess, NATIVE, nodeTest } from './programs.js';

const { app, projects, workspace } = inject('packed');

let tools;
beforeAll(async () => {
  tools = await installTools(workspace, 'slow-tools');
});

async function expectWorkingRuntime(command, backend) {
  const attempt = (job) => inProcess(app, [...command, 'command.js'], job);
  expect(await attempt(lookUp())).toEqual(found(backend));
  expect(await attempt(sealedLookUp())).toEqual(found(backend));
  expect(await attempt(useEntryPoints())).toEqual(await entryPointResults(backend));
}

test('Deno works, with no permission but the network', async () => {
  await expectWorkingRuntime([binOf(tools, 'deno'), 'run', '--no-prompt', '--allow-net=127.0.0.1'], 'wasm-simd');
});

test('Bun works, on the native addon', async () => {
  await expectWorkingRuntime([binOf(tools, 'bun'), '--no-install'], NATIVE);
});

const micromamba = findProgram('micromamba');

describe.skipIf(lacks(process.env.NODE_24 ?? micromamba, 'micromamba, or Node 24 in NODE_24'))('Node 24', () => {
  const prefix = join(workspace, 'node-24');
  const node = process.env.NODE_24 ?? join(prefix, 'bin/node');
  beforeAll(async () => {
    if (existsSync(node)) return;
    await run(workspace, [micromamba, 'create', '--yes', '--prefix', prefix, '--channel', 'conda-forge', 'nodejs=24']);
  });

  test('runs all three parties and the other entry points, on the addon that Node 20 runs', async () => {
    expect((await run(app, [node, '--version'])).stdout).toMatch(/^v24\./);
    await nodeTest(app, NATIVE, { node });
    await expectWorkingRuntime([node], NATIVE);
  });
});

test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))("webpack's page works", { timeout: 600_000 }, async () => {
  const folder = join(projects, 'webpack');
  await run(app, [binOf(tools, 'webpack'), './main.js', '--mode', 'production', '--output-path', folder]);
  await writeFile(join(folder, 'index.html'), '<!doctype html><meta charset="utf-8"><script src="main.js"></script>');
  await expectWorkingPage((await site(folder)).url);
});
