import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { launch, longTasksOf, newPage } from '../../browser/support.js';
import { BACKENDS } from '../../support/backends.js';
import { BROWSERS } from '../../support/browser.js';
import { lacks } from '../../support/requires.js';
import { startServer } from './server.js';

const MEMORY_LIMIT_BYTES = 64e6;

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('in Chromium, against a native server', () => {
  const site = createServer((_, response) => response.setHeader('content-type', 'text/html').end('<!doctype html>'));
  let [browser, server, script] = [];
  beforeAll(async () => {
    // One classic script, with nothing to fetch or to import later.
    const entryPoints = [fileURLToPath(new URL('page.js', import.meta.url))];
    const options = { entryPoints, bundle: true, globalName: 'jobs', external: ['*.fallback.js'], write: false };
    [script, browser, server] = await Promise.all([build(options), launch(), startServer()]);
    await once(site.listen(0, '127.0.0.1'), 'listening');
  });
  afterAll(async () => {
    server?.stop();
    await browser?.close();
    site.close();
  });

  async function load(page) {
    await page.goto(`http://127.0.0.1:${site.address().port}/`);
    await page.addScriptTag({ content: script.outputFiles[0].text });
  }

  const run = (page, job, count) => page.evaluate(`jobs.${job}(${JSON.stringify({ url: server.url, count })})`);

  async function expectStream(page, count) {
    const { backend, got, offered } = await run(page, 'stream', count);
    expect([backend, got.length, got]).toEqual(['wasm-simd', 16, offered]);
  }

  /** The most memory that Linux has given each of the browser's renderers, by process id. */
  async function peaksOfRenderers() {
    const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
    const peakOf = (id) => 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, 'utf8'))[1];
    return new Map(processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => [id, peakOf(id)]));
  }

  test.skipIf(lacks(process.platform === 'linux', 'Linux'))('a malicious receiver stays under 64 MB', async () => {
    const page = await newPage(browser);
    await load(page);
    const before = await peaksOfRenderers();
    await expectStream(page, 2 ** 23);
    const after = await peaksOfRenderers();
    const growth = Math.max(...[...before].map(([id, bytes]) => (after.get(id) ?? 0) - bytes));
    expect(growth).toBeGreaterThan(4e6);
    expect(growth).toBeLessThan(MEMORY_LIMIT_BYTES);
  });

  // A neighbour on the same core can slow one attempt, but a task that is too long is so in all of them.
  test('no task is long, from the setup into the second round', { retry: 2 }, async () => {
    const page = await newPage(browser);
    const visit = () => load(page).then(() => expectStream(page, 2 ** 20));
    expect(await longTasksOf(browser, page, visit)).toEqual([]);
  });

  test('a million Beaver triples from both directions of one WebSocket all hold', async () => {
    const [page, count] = [await newPage(browser), 1_000_000];
    await load(page);
    const { backends, right, ones } = await run(page, 'triples', count);
    expect([backends, right]).toEqual([['wasm-simd', BACKENDS[0]], count]);
    // Eight standard deviations.
    for (const total of ones) expect(Math.abs(total - count / 2)).toBeLessThan(4000);
  });
});
