import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { LONG_TASK_MS, launch } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { bundle } from './esbuild.js';
import { longestTask } from './longest-task.js';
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

  test('the trace shows a long task', async () => {
    const page = await open();
    const hog = () => {
      let x = 1;
      for (let i = 0; i < 3e8; i++) x = Math.imul(x, x) + i;
      return x;
    };
    expect((await longestTask(browser, page, () => page.evaluate(hog))).ms).toBeGreaterThan(LONG_TASK_MS);
  });

  // A neighbour on the same core can still slow one attempt, but a task that is too long is so in all of them.
  test.each(['computational', 'unconditional'])(
    'no task is long during %s lookups on 2^20 rows',
    { retry: 2 },
    async (security) => {
      const page = await open();
      const { result, ms } = await longestTask(browser, page, () =>
        call(page, 'largeLookups', { sender, helper, security }),
      );
      expect(result).toEqual({ backend: 'wasm-simd', rows: [1_000_000, 7, 2 ** 20 - 1] });
      expect(ms).toBeLessThanOrEqual(LONG_TASK_MS);
    },
  );

  test('WebAssembly memory is unshared, and flat over 1,000 lookups', async () => {
    const { right, sizes, buffers } = await call(await open(), 'manyLookups', { sender, helper });
    expect(right).toBe(1000);
    expect(buffers).toEqual(['ArrayBuffer']);
    expect(sizes.at(-1)).toBe(sizes[1]);
  });
});
