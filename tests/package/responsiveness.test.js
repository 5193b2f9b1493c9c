import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { launch } from '../browser/support.js';
import { LONG_TASK, mostWorkInTask } from '../browser/work.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { bundle } from './esbuild.js';
import { site } from './pages.js';

/** Cross-origin isolation, under which a shared memory would be allowed. */
const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };
const { sender, helper } = inject('packed').servers;

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('in Chromium', () => {
  let browser;
  let folder;
  beforeAll(async () => {
    folder = await bundle(['measured.js'], { format: 'esm', splitting: true });
    await writeFile(join(folder, 'index.html'), '<!doctype html>');
    browser = await launch();
  });
  afterAll(() => browser?.close());

  async function open() {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto((await site(folder, ISOLATED)).url);
    return page;
  }

  const call = (page, name, options) =>
    page.evaluate(`import('/measured.js').then(({ ${name} }) => ${name}(${JSON.stringify(options)}))`);

  async function mostWorkOf(name, options, check) {
    const page = await open();
    return mostWorkInTask(browser, page, async () => check(await page.reload().then(() => call(page, name, options))));
  }

  test('the count shows a long task', async () => {
    const work = await mostWorkOf('manyKeys', { count: 2000 }, (bytes) => expect(bytes).toBe(32 * 2000));
    expect(work).toBeGreaterThan(LONG_TASK);
  });

  test.each(['computational', 'unconditional'])('no task is long during %s lookups on 2^20 rows', async (security) => {
    const work = await mostWorkOf('largeLookups', { sender, helper, security }, (result) =>
      expect(result).toEqual({ backend: 'wasm-simd', rows: [1_000_000, 7, 2 ** 20 - 1] }),
    );
    expect(work).toBeLessThan(LONG_TASK);
  });

  test('WebAssembly memory is unshared, and flat over 1,000 lookups', async () => {
    const { right, sizes, buffers } = await call(await open(), 'manyLookups', { sender, helper });
    expect(right).toBe(1000);
    expect(buffers).toEqual(['ArrayBuffer']);
    expect(sizes.at(-1)).toBe(sizes[1]);
  });
});
