import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { demoOf, startDemo } from '../cli/demo-process.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { launch, longTasksOf, newPage, shows } from './support.js';

const HELIX = 'a curve that lies on the surface of a cylinder or cone and cuts the element at a constant angle';

/** Even a thread's running time swells on a crowded machine. A task that is long by nature is long every time. */
const TIMED = { retry: 2, timeout: 120_000 };

const texts = (page, selector) => page.locator(selector).allTextContents();
const figures = (page, link) => page.locator('.chart tr', { hasText: link }).first().locator('td').allTextContents();
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

async function ask(page, panel, query) {
  await page.fill(`#${panel} input`, `${query}`);
  await page.press(`#${panel} input`, 'Enter');
}

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('the demo in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  async function open(url, options) {
    const page = await newPage(browser, options);
    await page.goto(url);
    await shows(page, '#session .status', 'is ready');
    return page;
  }

  describe('on WordNet', () => {
    let demo;
    beforeAll(async () => {
      demo = await startDemo([]);
    });
    afterAll(() => demo?.stop());

    test('defines a word as it is typed, shows what travelled, and fits a phone', async () => {
      const page = await open(demo.url, { viewport: { width: 320, height: 640 } });
      await shows(page, '.lede', '147,478 words and 117,791 senses');
      await shows(page, '.warning', 'not private');
      const notice = await page.request.get(new URL(await page.getAttribute('#credit a', 'href'), demo.url).href);
      expect(await notice.text()).toContain('WordNet 3.1 Copyright 2011 by Princeton University');

      await page.locator('#session input').pressSequentially('Helix');
      await shows(page, '#session .definition', HELIX);
      await shows(page, '#session .headword', 'the first of 3 senses');
      await shows(page, '#wire .sender', 'took no part');
      await shows(page, '.chart', 'once for the session');
      expect(await texts(page, '#wire .helper .places span')).toHaveLength(3);
      expect((await figures(page, 'You ↔ sender'))[0]).toMatch(/^0\sB, measured/);
      expect((await figures(page, 'Sender → helper'))[0]).toMatch(/^103\sMB, computed/);

      const hit = await texts(page, '#wire .helper .figure');
      const places = await page.textContent('#wire .places');
      await ask(page, 'session', 'no such word');
      await shows(page, '#session .result', 'Nothing is filed under “no such word”');
      await page.locator('#wire .places', { hasNotText: places }).waitFor();
      expect(await texts(page, '#wire .helper .figure')).toEqual(hit);

      await page.selectOption('#speed', '10');
      expect((await figures(page, 'as padded'))[1]).toMatch(/^80.3\ss, computed/);
      expect(await overflows(page)).toBe(false);
    });

    test('works by keyboard alone, in both modes, with no long task', TIMED, async () => {
      const page = await newPage(browser);
      const press = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
      };
      const long = await longTasksOf(browser, page, async () => {
        await page.goto(demo.url);
        await shows(page, '#session .status', 'is ready');
        await press('Tab', 'Tab', 'Tab', 'Tab', ...'helix', 'Enter');
        await shows(page, '#session .definition', HELIX);

        await press('Shift+Tab', 'End', 'Tab', 'ArrowDown', 'ArrowDown', 'Enter', 'Tab', 'Enter', 'Enter');
        const order = ['maze', 'oblivious', 'whisper', 'cipher', 'serendipity'];
        expect(await texts(page, '.ranking .label')).toEqual(order);
        await shows(page, '#announcer', 'cipher is now 4 of 5');
        await press(...Array(7).fill('Tab'), 'Enter');
        await shows(page, '#last', 'Priority OT, computational');
        expect(await texts(page, '.arrivals .headword b')).toEqual(order);

        await press('Tab', 'ArrowRight');
        await page.press('#tab-priority', 'ArrowLeft');
        const price = await page.textContent('#price-unconditional');
        await press('Tab', '0', 'Enter');
        await shows(page, '#last', 'Helix OT, unconditional');
        await shows(page, '#helix .headword', 'entity');
        await shows(page, '.chart', 'the deck');
        expect(price).toMatch(/^68.1\sMB$/);
        expect(await texts(page, '#wire .sender .figure')).toContain(price);
      });
      expect(long).toEqual([]);
    });

    test('runs and checks every OT on the speed page, with no long task', TIMED, async () => {
      const page = await newPage(browser, { viewport: { width: 360, height: 640 } });
      const long = await longTasksOf(browser, page, async () => {
        await page.goto(`${demo.url}speed.html`);
        await page.getByRole('button', { name: 'Measure' }).press('Enter');
        await page.locator('#status:has-text("matched"), .problem').waitFor({ timeout: 100_000 });
      });
      expect(await texts(page, '.problem')).toEqual([]);
      await shows(page, '#status', 'All 18,875,904 OTs matched the server’s. This browser ran on wasm-simd');
      expect(await texts(page, '.chart .figure')).toEqual(Array(12).fill(expect.stringMatching(/^[1-9]/)));
      expect((await figures(page, 'libsodium.js'))[1]).toBe('1.00×');
      expect(Number.parseFloat((await figures(page, 'k = 4'))[2])).toBeCloseTo(4, 0);
      expect(long).toEqual([]);
      expect(await overflows(page)).toBe(false);
    });

    test('would notice a long task', async () => {
      const page = await newPage(browser);
      const long = await longTasksOf(browser, page, async () => {
        await page.goto(`${demo.url}speed.html`);
        await page.evaluate(async () => {
          await new Promise((later) => setTimeout(later));
          for (let i = 0, x = 1; i < 1e8; i++) globalThis.sink = x = Math.imul(x, x) + i;
        });
      });
      expect(long).not.toEqual([]);
    });
  });

  describe('on a file', () => {
    test('shows a hostile record, key, column and file name as text', async () => {
      const markup = '<img src=x onerror=alert(1)>';
      const page = await open(
        (await demoOf(`${markup}.csv`, `<b>,<i>\n${markup},<script>007</script>\nb,2\n`, ['--key', '<b>'])).url,
      );
      await ask(page, 'session', markup);
      await shows(page, '#session dd', '007');
      expect(await texts(page, '#session :is(dt, dd)')).toEqual(['<b>', markup, '<i>', '<script>007</script>']);
      expect(await page.title()).toContain(markup);
      await shows(page, 'h1', markup);
      await shows(page, '#session label', '<b>');
      expect(await page.isVisible('#tab-helix')).toBe(false);
      expect(await page.isVisible('#credit')).toBe(false);

      await page.click('#tab-priority');
      for (const key of [`${markup}!`, markup, 'b']) await ask(page, 'priority', key);
      await page.locator('.ranking li').last().dragTo(page.locator('.ranking li').first());
      await page.click('#fetch-ranked');
      await shows(page, '.arrivals', 'Nothing is filed');
      expect(await texts(page, '.arrivals .record')).toEqual([
        '<b>b<i>2',
        expect.stringContaining(`“${markup}!”`),
        expect.stringContaining('<script>007'),
      ]);
      expect(await page.locator('main :is(img[src=x], script)').count()).toBe(0);
    });

    test('keeps a long number, and pages through a long record', async () => {
      const records = ['{"id":12345678901234567890}', JSON.stringify(`${'x'.repeat(2998)}😀 and the end`)];
      const page = await open((await demoOf('rows.jsonl', records.join('\n'))).url);
      await ask(page, 'session', 0);
      await shows(page, '#session pre', records[0]);
      await page.click('#tab-helix');
      await ask(page, 'helix', 1);
      await page.getByRole('button', { name: 'Show more' }).click();
      expect(await texts(page, '#helix pre')).toEqual([records[1].slice(0, 3001), records[1].slice(3001)]);
      await ask(page, 'helix', 2);
      expect(await page.locator('#helix input:invalid').count()).toBe(1);
    });

    const lines = Array.from({ length: 50 }, (_, i) => `line ${i}.`).join('\n');

    test('prepares the next session before this one runs out', async () => {
      const demo = await demoOf('lines.txt', lines, ['--allowance', '4']);
      const page = await open(demo.url);
      const renewal = page.waitForEvent('websocket');
      for (let i = 0; i < 9; i++) {
        await page.fill('#session input', `${i}`);
        await shows(page, '#session pre', `line ${i}.`);
        await page.keyboard.press('Enter'); // This spends no second lookup.
        await shows(page, '#session .status', `with ${3 - (i % 4)} lookup`);
        if (i === 2) await renewal;
      }
    });

    test('recovers from an expired session, and explains a busy server and a dead one', async () => {
      const demo = await demoOf('lines.txt', lines, ['--session-idle', '500ms']);
      const page = await open(demo.url);
      for (const position of [7, 8]) {
        if (position === 8) await page.waitForTimeout(1000);
        await ask(page, 'session', position);
        await shows(page, '#session pre', `line ${position}.`);
        await shows(page, '#session .status', 'with 299 lookups left');
      }
      const speed = await newPage(browser);
      await speed.goto(`${demo.url}speed.html`);
      const rivals = Array.from({ length: 4 }, () => new WebSocket(`${demo.sender.url}/-/trials?trial=0`));
      await Promise.all(rivals.map((socket) => once(socket, 'message')));
      await speed.click('#run');
      await shows(speed, '[role=alert]', 'The server is busy');

      process.kill(demo.helper.pid, 'SIGKILL');
      await demo.ended;
      await ask(page, 'session', 9);
      await shows(page, '#session [role=alert]', /The (sender|helper) cannot be reached.*start it again/);
      await speed.click('#run');
      await shows(speed, '[role=alert]', 'The server cannot be reached');
    });
  });
});
