// A Manifest V3 extension in Chromium, whose service worker may not call import(). It is built by each recipe.
import { mkdtemp, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { BROWSERS, visit } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { binOf, installTools } from './install.js';
import { CANNOT_SEAL, entryPointResults, found, lookUp, sealedLookUp, useEntryPoints } from './jobs.js';
import { inbox } from './pages.js';
import { run } from './processes.js';
import { RECIPES } from './recipes.js';

const { app, tools, workspace } = inject('packed');
const [manifest, esbuild, vite, webpack] = RECIPES['Browser extensions'];

/** A recipe is a command, or a file of settings for one. */
const BUNDLERS = {
  esbuild: { command: esbuild },
  Vite: { command: 'vite build', files: { 'vite.config.js': vite } },
  webpack: { command: 'webpack', files: { 'webpack.config.js': webpack } },
};

let PATH;
beforeAll(async () => {
  PATH = [binOf(tools, ''), binOf(await installTools(workspace, 'slow-tools'), ''), process.env.PATH].join(delimiter);
});

/** Bundles app/background.js in a project inside the app's, and returns the extension's folder. */
async function build({ command, files = {} }) {
  const project = await mkdtemp(join(app, 'extension-'));
  await writeFile(join(project, 'background.js'), "import '../background.js';");
  for (const [name, text] of Object.entries(files)) await writeFile(join(project, name), text);
  await run(project, ['bash', '-ec', command], { PATH });
  return join(project, 'extension');
}

async function inExtension(folder, manifestText, jobs) {
  const { url, outcome } = await inbox();
  await writeFile(join(folder, 'manifest.json'), manifestText);
  await writeFile(join(folder, 'jobs.json'), JSON.stringify({ jobs, report: url }));
  return visit('chromium', 'about:blank', outcome, [`--load-extension=${folder}`]);
}

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))("an extension's service worker", () => {
  test.each(Object.keys(BUNDLERS))('runs what is loaded on demand, when %s bundles it', async (name) => {
    const folder = await build(BUNDLERS[name]);
    expect(await inExtension(folder, manifest, [lookUp(), sealedLookUp(), useEntryPoints()])).toEqual([
      found('wasm-simd'),
      found('wasm-simd'),
      await entryPointResults('wasm-simd'),
    ]);
  });

  test('runs on js under the default policy, which forbids WebAssembly', async () => {
    const plain = JSON.stringify({ ...JSON.parse(manifest), content_security_policy: undefined });
    const outcomes = await inExtension(await build(BUNDLERS.esbuild), plain, [lookUp(), sealedLookUp()]);
    expect(outcomes).toEqual([found('js'), CANNOT_SEAL]);
  });
});
