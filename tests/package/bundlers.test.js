import { join } from 'node:path';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { expectWorkingPage } from './bundled.js';
import { bundle, bundlePage } from './esbuild.js';
import { binOf } from './install.js';
import { found, sealedLookUp } from './jobs.js';
import { site } from './pages.js';
import { run, start } from './processes.js';
import { inProcess } from './programs.js';

const { app, projects, tools } = inject('packed');

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('a page works when it comes from', () => {
  const vite = binOf(tools, 'vite');

  test.each(['esm', 'iife', 'cjs'])('esbuild, as %s', async (format) => {
    await expectWorkingPage((await site(await bundlePage({ format, minify: true }))).url);
  });

  test("Vite's development server", async () => {
    const { match, stop } = await start(app, [vite, '--host', '127.0.0.1', '--port', '0'], /http:\/\/[\d.:]+/);
    onTestFinished(stop);
    await expectWorkingPage(match[0]);
  });

  test("Vite's build, which meets no module of Node's", async () => {
    const folder = join(projects, 'vite');
    expect((await run(app, [vite, 'build', '--outDir', folder, '--emptyOutDir'])).stderr).not.toContain('externalized');
    await expectWorkingPage((await site(folder)).url);
  });
});

test('a CommonJS bundle for Node works on WebAssembly, away from the installed package', async () => {
  const folder = await bundle(['command.js'], { platform: 'node', format: 'cjs' });
  expect(await inProcess(folder, [process.execPath, 'command.js'], sealedLookUp())).toEqual(found('wasm-simd'));
});
