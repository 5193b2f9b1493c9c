import { webSocketChannel } from 'helix-ot/ot';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { askInnerProduct } from '../../demo/examples/inner-product/inner-product.js';
import { noChromium, sharedBrowser } from '../browser/demo-page.js';
import { newPage, shows } from '../browser/support.js';
import { serverOf } from './support.js';

const { start, refusal } = serverOf('inner-product');
const [LEAST, MOST] = [-(2 ** 31), 2 ** 31 - 1];

test('it is exact at the ends of the range, and outlives a client with the wrong length', async () => {
  const { url } = await start([LEAST, LEAST, MOST]);
  const ask = (vector) => askInnerProduct(webSocketChannel(new WebSocket(url.replace('http', 'ws'))), vector);
  await expect(ask([1, 2])).rejects.toThrow('3 numbers');
  await expect(ask([1, 2, 2 ** 31])).rejects.toThrow('32-bit');
  expect(await ask([LEAST, LEAST + 1, 0])).toBe(2n ** 63n - 2n ** 31n);
  expect(await ask([MOST, MOST, -1])).toBe(-(2n ** 63n) + 2n ** 31n + 1n);
  await expect(ask([LEAST, LEAST, 0])).rejects.toThrow('could overflow');
});

test('it explains in one line why it cannot start', async () => {
  expect(await refusal([], { PORT: (await start()).port })).toMatch(/^error: .*already in use.*\n$/);
  expect(await refusal(['one'])).toMatch(/^error: .*32-bit.*\n$/);
});

describe.skipIf(noChromium)('the page', () => {
  const browser = sharedBrowser();

  async function open(weights, prepare) {
    const { url, stop } = await start(weights);
    const page = await newPage(browser());
    await prepare?.(page);
    await page.goto(url.replace('127.0.0.1', 'localhost'));
    async function compute(numbers) {
      await page.fill('input', numbers);
      await page.click('button');
    }
    return { page, compute, url, stop };
  }

  test('shows a result only beside its own numbers', async () => {
    // The first link is held back until a later question has its answer.
    let held;
    const { page, compute } = await open([3, -5], (page) =>
      page.routeWebSocket(/./, (socket) => {
        if (held) socket.connectToServer();
        held ??= socket;
      }),
    );
    await compute('1, 1');
    await expect.poll(() => held).toBeDefined();
    await page.fill('input', '10, 7');
    expect.soft(await page.textContent('output')).toBe('');
    await page.click('button');
    await shows(page, 'output', 'The inner product is -5.');
    await held.close();
    expect(await page.textContent('output')).toBe('The inner product is -5.');
    await page.fill('input', '10, 8');
    expect(await page.textContent('output')).toBe('');
  });

  test('refuses numbers whose product could overflow', async () => {
    const { page, compute } = await open([MOST, MOST, MOST]);
    await compute(`${MOST} ${MOST} ${MOST}`);
    await shows(page, 'output', /inner product is|failed/);
    expect(await page.textContent('output')).toContain('could overflow');
  });

  test('opens with a query string, and says to reload when its server has gone', async () => {
    const { page, compute, url, stop } = await open([1]);
    expect.soft((await page.request.get(`${url}?from=mail`)).status()).toBe(200);
    await stop();
    await compute('1');
    await shows(page, 'output', 'failed');
    expect(await page.textContent('output')).toContain('reload');
  });
});
