import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { multiplex, webSocketChannel } from 'helix-ot/ot';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { askInnerProduct } from '../../../demo/examples/inner-product/inner-product.js';
import { launch } from '../../browser/support.js';
import { BROWSERS, inBrowser } from '../../support/browser.js';
import { lacks } from '../../support/requires.js';
import { startRemoteSender } from './remote-sender.js';
import { expectSame } from './support.js';
import { makeTriples } from './triples.js';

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

test.skipIf(noChromium)('Chromium and a server make a million bit triples, both ways on one WebSocket', async () => {
  const [options, count] = [{ silent: true }, 2 ** 20];
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 65_536 });
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const serving = once(server, 'connection').then(async ([socket]) => {
    const shared = multiplex(webSocketChannel(socket));
    const reveal = shared.open('reveal');
    const joined = [];
    for (const ours of await makeTriples(shared, ['down', 'up'], options, count)) {
      joined.push((await reveal.receive()).map((byte, i) => byte ^ ours[i]));
    }
    await reveal.send(new Uint8Array());
    return joined;
  });
  const argument = { url: `ws://127.0.0.1:${server.address().port}`, options, count };
  const page = inBrowser('chromium', new URL('triples.js', import.meta.url), { name: 'triplesInPage', argument });
  const [[a, b, c]] = await Promise.all([serving, page]);
  expect(c.length).toBe(count / 8);
  expectSame(
    c,
    a.map((byte, i) => byte & b[i]),
  );
  const ones = c.reduce((sum, byte) => sum + byte.toString(2).replaceAll('0', '').length, 0);
  expect(Math.abs(ones - count / 4)).toBeLessThan(4000);
});

describe('the inner product example', () => {
  const script = fileURLToPath(new URL('../../../demo/examples/inner-product/server.js', import.meta.url));
  let [server, address] = [];
  beforeAll(async () => {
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

  test('explains in one line why it cannot start', async () => {
    const start = (args, PORT) => spawnSync(process.execPath, [script, ...args], { env: { ...process.env, PORT } });
    expect(`${start([], new URL(address).port).stderr}`).toMatch(/^error: .*already in use.*\n$/);
    expect(`${start(['one'], '0').stderr}`).toMatch(/^error: .*32-bit.*\n$/);
  });

  test.skipIf(noChromium)('runs in its page, at localhost too', async () => {
    const browser = await launch();
    try {
      const page = await browser.newPage();
      await page.goto(address.replace('127.0.0.1', 'localhost'));
      await page.fill('input', '10, 7, 0');
      await page.click('button');
      await expect.poll(() => page.textContent('output'), { timeout: 20_000 }).toBe('The inner product is -5.');
    } finally {
      await browser.close();
    }
  });
});
