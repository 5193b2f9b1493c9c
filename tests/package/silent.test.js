import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { launch, newPage } from '../browser/support.js';
import { LONG_TASK, mostWorkInTask } from '../browser/work.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { bundle } from './esbuild.js';
import { site } from './pages.js';
import { start } from './processes.js';

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('a malicious-secure silent receiver in Chromium', () => {
  let [browser, sender, folder] = [];
  beforeAll(async () => {
    folder = await bundle(['silent-receiver.js'], { format: 'iife', globalName: 'silent' });
    await writeFile(join(folder, 'index.html'), '<!doctype html><body>');
    sender = await start(inject('packed').app, [process.execPath, 'silent-sender.js'], /^ws:.*/);
    browser = await launch();
  });
  afterAll(() => Promise.all([sender?.stop(), browser?.close()]));

  async function load(page) {
    await page.goto((await site(folder)).url);
    await page.addScriptTag({ url: '/silent-receiver.js' });
  }

  async function expectStream(page, count) {
    const { backend, got, offered } = await page.evaluate(`silent.stream('${sender.match[0]}', ${count})`);
    expect([backend, got.length, got]).toEqual(['wasm-simd', 16, offered]);
  }

  /** The most memory that Linux has given each of the browser's renderers, by process id. */
  async function peaksOfRenderers() {
    const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
    const peakOf = async (id) => 1024 * /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${id}/status`, 'utf8'))[1];
    const renderers = processInfo.filter(({ type }) => type === 'renderer');
    return new Map(await Promise.all(renderers.map(async ({ id }) => [id, await peakOf(id)])));
  }

  test.skipIf(lacks(process.platform === 'linux', 'Linux'))('adds under 64 MB to its page over 2^24 OTs', async () => {
    const page = await newPage(browser);
    await load(page);
    const before = await peaksOfRenderers();
    await expectStream(page, 2 ** 24);
    const after = await peaksOfRenderers();
    const growth = Math.max(...[...before].map(([id, bytes]) => (after.get(id) ?? 0) - bytes));
    // The leaves that it keeps are this much, so a smaller figure would be some other process's.
    expect(growth).toBeGreaterThan(13e6);
    expect(growth).toBeLessThan(64e6);
  });

  test('has no long task, from its setup into its third round', async () => {
    const page = await newPage(browser);
    const visit = () => load(page).then(() => expectStream(page, 5_200_000));
    expect(await mostWorkInTask(browser, page, visit)).toBeLessThan(LONG_TASK);
  });
});
