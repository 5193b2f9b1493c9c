import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startDemo } from '../cli/demo-process.js';
import { ask, figures, noChromium, open, sharedBrowser, texts } from './demo-page.js';
import { newPage, overflows, PHONE, shows } from './support.js';
import { LONG_TASK, mostWorkInTask } from './work.js';

const HELIX = 'a curve that lies on the surface of a cylinder or cone and cuts the element at a constant angle';

const SLOW = { timeout: 120_000 };

describe.skipIf(noChromium)('the demo of WordNet', () => {
  const browser = sharedBrowser();
  let demo;
  beforeAll(async () => {
    demo = await startDemo([]);
  }, 180_000);
  afterAll(() => demo?.stop());

  test('gives every sense of a word as it is typed, shows what it cost, and fits a phone', async () => {
    const page = await open(browser(), demo.url, PHONE);
    await shows(page, '.lede', '147,478 words and 117,791 senses');
    await shows(page, '.warning', 'not private');
    const notice = await page.request.get(new URL(await page.getAttribute('#credit a', 'href'), demo.url).href);
    expect(await notice.text()).toContain('WordNet 3.1 Copyright 2011 by Princeton University');

    await page.locator('#search input').pressSequentially('Helix');
    await shows(page, '#search .definition', HELIX);
    await shows(page, '#search .headword', 'Helix 3 senses');
    await ask(page, 'search', 'break');
    await shows(page, '#last', '“break”');
    expect(await texts(page, '#search .part')).toEqual(['noun', 'verb']);
    expect(await texts(page, '#search .definition')).toHaveLength(75);
    await shows(page, '#cost tr', 'nothing');
    expect((await figures(page, 'One server'))[0]).toMatch(/^[67]\d(\.\d)?\skB, measured/);

    const hit = await texts(page, '#wire .figure');
    await ask(page, 'search', 'no such word');
    await shows(page, '#search .result', 'Nothing is filed under “no such word”');
    await shows(page, '#last', '“no such word”');
    expect(await texts(page, '#wire .figure')).toEqual(hit);

    await page.selectOption('#speed', '10');
    expect((await figures(page, 'Download it all'))[2]).toMatch(/^12\ss, computed/);
    expect(await overflows(page)).toBe(false);
  });

  test('asks again in each way that the switch is set to, and measures each', async () => {
    const page = await open(browser(), demo.url);
    expect(await texts(page, '#ways label')).toEqual(['One server', 'Two servers', 'Local copy']);
    await shows(page, '#terms-way', 'chosen keys fail');
    await ask(page, 'search', 'helix');
    await shows(page, '#last', 'One server, computational');
    await shows(page, '#wire .helper', 'took no part');
    expect(await texts(page, '#wire .message p')).toEqual(
      [/blinded/, /blinded/, /choice of two rows/, /only you/].map((words) => expect.stringMatching(words)),
    );

    await page.getByLabel('Two servers').check();
    await shows(page, '#last', 'Two servers, computational, for “helix”');
    await page.check('[value=unconditional]');
    await page.getByLabel('Local copy').check();
    await shows(page, '#cost tr', 'Its download');
    await shows(page, '#search .definition', HELIX);
    const moved = await Promise.all(['Two servers', 'Local copy', 'Its download'].map((way) => figures(page, way)));
    expect(moved.map(([links]) => links).join()).toMatch(
      /^1\d\S*\skB, measured,\d+\sB, measured,2\d\S*\sMB, measured$/,
    );

    await page.getByLabel('One server', { exact: true }).check();
    await shows(page, '#last', 'One server, computational');
    expect(await page.isDisabled('[value=unconditional]')).toBe(true);
  });

  test('finds a word that is typed with a curly apostrophe, at localhost too', async () => {
    const page = await open(browser(), demo.url.replace('127.0.0.1', 'localhost'));
    await ask(page, 'search', 'o’clock');
    await shows(page, '#search .definition', 'according to the clock');
    await ask(page, 'search', '‘tween');
    await shows(page, '#search .definition', 'in between');
  });

  test('offers the base form of a word that it lacks, and looks that up only when asked', async () => {
    const page = await open(browser(), demo.url);
    for (const [typed, base] of Object.entries({ dogs: 'dog', café: 'cafe', Cities: 'city', jumped: 'jump' })) {
      await ask(page, 'search', typed);
      await shows(page, '#search .result', new RegExp(`“${typed}”.*base form`));
      await shows(page, '#last', `“${typed}”`);
      await page.locator('#search .result').getByRole('button', { name: base, exact: true }).click();
      await shows(page, '#search .headword', new RegExp(`^${base} \\d+ sense`));
    }
  });

  test('says on both pages that their bytes leave out health checks', async () => {
    const page = await open(browser(), demo.url);
    expect(await page.textContent('#cost .legend')).toMatch(/health\s+checks/);
    await page.goto(`${demo.url}speed.html`);
    expect(await page.textContent('main')).toMatch(/health\s+checks/);
  });

  test('works by keyboard alone, in both modes, with no long task', SLOW, async () => {
    const page = await newPage(browser());
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const work = await mostWorkInTask(browser(), page, async () => {
      await page.goto(demo.url);
      await shows(page, '#search .status', 'is ready');
      await press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', ...'helix', 'Enter');
      await shows(page, '#search .definition', HELIX);

      await press('Shift+Tab', 'Shift+Tab', 'End', 'Tab', 'ArrowDown', 'ArrowDown', 'Enter', 'Tab', 'Enter', 'Enter');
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
      await shows(page, '#helix .headword', 'entity noun, sense 0');
      await shows(page, '#cost tr', 'unconditional');
      expect(price).toMatch(/^68.1\sMB$/);
      expect(await texts(page, '#wire .sender .figure')).toContain(price);
    });
    const between = await Promise.all(['One server', 'Helix', 'Priority'].map((method) => figures(page, method)));
    expect(between.map((cells) => cells[1])).toEqual(['nothing', ...Array(2).fill('68.1\u00a0MB, computed')]);
    expect(work).toBeLessThan(LONG_TASK);
  });

  test('explains, runs and checks every line of the speed page, with no long task', SLOW, async () => {
    const page = await newPage(browser(), { viewport: { width: 360, height: 640 } });
    const work = await mostWorkInTask(browser(), page, async () => {
      await page.goto(`${demo.url}speed.html`);
      await page.getByRole('button', { name: 'Measure' }).press('Enter');
      await page.locator('#status:has-text("passed"), .problem').waitFor({ timeout: 110_000 });
    });
    expect(await texts(page, '.problem')).toEqual([]);
    await shows(page, '#status', 'Every result passed its check. This browser ran on wasm-simd');
    expect(await texts(page, '.chart .figure')).toEqual(Array(15).fill(expect.stringMatching(/^[1-9]/)));
    expect(await texts(page, '.chart th small')).toEqual(Array(15).fill(expect.stringMatching(/^[A-Z].* .*\.$/)));
    const traffic = async (line) => Number.parseFloat((await figures(page, line))[1]);
    expect(await traffic('k = 4')).toBeCloseTo(4, 0);
    expect(await traffic('Ferret')).toBeLessThan(0.5);
    expect((await figures(page, 'One at a time'))[1]).toMatch(/^1\d(\.\d)?\skB$/);
    expect(work).toBeLessThan(LONG_TASK);
    expect(await overflows(page)).toBe(false);
  });
});
