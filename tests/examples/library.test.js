import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { noChromium, sharedBrowser } from '../browser/demo-page.js';
import { newPage, PHONE, shows } from '../browser/support.js';
import { scratch } from '../support/scratch.js';
import { serverOf } from './support.js';

const { start, refusal } = serverOf('library');
const { path, write } = scratch();

test('it explains in one line why it cannot start', async () => {
  expect(await refusal([path('none')])).toMatch(/^error: .*none.*\n$/);
});

describe.skipIf(noChromium)('the page', () => {
  const browser = sharedBrowser();

  test('sells a document once, byte for byte, and no more than the credits allow', async () => {
    mkdirSync(path('papers/old'), { recursive: true });
    const [title, bytes] = ['old/<b>a  b.pdf', randomBytes(300_000)];
    for (const [name, contents] of [
      [title, bytes],
      ['short.txt', 'short'],
      ['.hidden', ''],
    ])
      write(`papers/${name}`, contents);
    const page = await newPage(browser(), PHONE);
    await page.goto((await start([path('papers'), '--credits', '1'])).url);
    await shows(page, 'output', /one of 2 documents/);

    for (const purchases of [1, 2]) {
      await page.click('text=Buy');
      const link = page.locator(`li:nth-child(${purchases}) a`);
      const [download] = await Promise.all([page.waitForEvent('download'), link.click()]);
      expect([readFileSync(await download.path()).equals(bytes), await link.textContent()]).toEqual([true, title]);
      await shows(page, 'output', /Credits left: 0/);
    }
    await page.selectOption('select', 'short.txt');
    await page.click('text=Buy');
    await shows(page, 'output', /That failed: .*quota/);
  });
});
