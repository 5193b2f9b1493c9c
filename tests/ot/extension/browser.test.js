import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { webSocketChannel } from 'helix-ot/ot';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { askInnerProduct } from '../../../demo/examples/inner-product/gilboa.js';
import { launch } from '../../browser/support.js';
import { BROWSERS, inBrowser } from '../../support/browser.js';
import { lacks } from '../../support/requires.js';
import { startRemoteSender } from './remote-sender.js';

const noChromium = lacks(BROWSERS.chromium, 'Chromium');

test.skipIf(noChromium)('Chromium receives from a native sender, and its page stays alive', async () => {
  const { url, stop } = await startRemoteSender();
  const page = new URL('remote-receiver.js', import.meta.url);
  const argument = { url, options: {}, count: 1_200_001 };
  const { backend, ours, theirs, timerTurns } = await inBrowser('chromium', page, {
    name: 'checkInPage',
    argument,
  }).finally(stop);
  expect([backend, ours.length, ours]).toEqual(['wasm-simd', 32, theirs]);
  expect(timerTurns).toBeGreaterThan(5);
});

describe('the inner product example', () => {
  let [server, address] = [];
  beforeAll(async () => {
    const script = fileURLToPath(new URL('../../../demo/examples/inner-product/server.js', import.meta.url));
    server = spawn(process.execPath, [script, '3', '-5', '2147483647'], { stdio: ['ignore', 'pipe', 'ignore'] });
    [address] = /http:\S+/.exec(await once(server.stdout, 'data'));
  });
  afterAll(() => server.kill());
  const ask = (vector) => askInnerProduct(webSocketChannel(new WebSocket(address.replace('http', 'ws'))), vector);

  test('is exact at the ends of the range, and outlives a client with the wrong length', async () => {
    await expect(ask([1, 2])).rejects.toThrow('3 numbers');
    await expect(ask([1, 2, 2 ** 31])).rejects.toThrow('32-bit');
    expect(await ask([-1, 0, -(2 ** 31)])).toBe(-3n - 2147483647n * 2n ** 31n);
  });

  test.skipIf(noChromium)('runs in its page', async () => {
    const browser = await launch();
    try {
      const page = await browser.newPage();
      await page.goto(address);
      await page.fill('input', '10, 7, 0');
      await page.click('button');
      await expect.poll(() => page.textContent('output'), { timeout: 20_000 }).toBe('The inner product is -5.');
    } finally {
      await browser.close();
    }
  });
});
