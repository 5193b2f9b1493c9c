import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startDemo } from '../cli/demo-process.js';
import { scratch } from '../support/scratch.js';
import { ask, LINES, noChromium, open, sharedBrowser, texts } from './demo-page.js';
import { shows } from './support.js';

const order = async (page) => (await texts(page, '.ranking .label')).map((label) => Number(label.split(' ')[1]));
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id);
const control = (page, name) => page.getByRole('button', { name, exact: true });
const entry = (page, place) => page.locator('.ranking .label').nth(place);

describe.skipIf(noChromium)("the demo's priority list", () => {
  const browser = sharedBrowser();
  const folder = scratch(afterAll);
  let demo;
  beforeAll(async () => {
    demo = await startDemo([folder.write('lines.txt', LINES)]);
  });
  afterAll(() => demo?.stop());

  async function openList() {
    const page = await open(browser(), demo.url);
    await page.click('#tab-priority');
    expect(await order(page)).toEqual([0, 10, 20, 30, 40]);
    return page;
  }

  test('moves entries by button, key and drag, and keeps the focus on them', async () => {
    const page = await openList();
    await control(page, 'Move Record 10 up').click();
    await page.keyboard.press('Enter');
    expect(await order(page)).toEqual([10, 0, 20, 30, 40]);
    expect(await focused(page)).toBe('Move Record 10 up');
    const disabled = page.locator('.ranking [aria-disabled=true]');
    expect(await disabled.evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel))).toEqual([
      'Move Record 10 up',
      'Move Record 40 down',
    ]);

    await entry(page, 2).click();
    await page.keyboard.press('ArrowDown');
    expect(await order(page)).toEqual([10, 0, 30, 20, 40]);
    await entry(page, 4).dragTo(entry(page, 0));
    expect(await order(page)).toEqual([40, 10, 0, 30, 20]);
  });

  test('takes a drag past either end to that end, and undoes one that is abandoned', async () => {
    const page = await openList();
    // A scroll between the press and the first move would pick up another entry.
    await page.setViewportSize({ width: 1280, height: 2000 });
    await entry(page, 2).dragTo(page.locator('#tab-priority'));
    expect(await order(page)).toEqual([20, 0, 10, 30, 40]);
    await entry(page, 1).dragTo(page.locator('#priority input'));
    expect(await order(page)).toEqual([20, 10, 30, 40, 0]);
    expect(await page.inputValue('#priority input')).toBe('');

    await entry(page, 0).hover();
    await page.mouse.down();
    for (const place of [1, 2, 3]) await page.locator('.ranking li').nth(place).hover();
    expect(await order(page)).not.toEqual([20, 10, 30, 40, 0]);
    await page.keyboard.press('Escape');
    await expect.poll(() => order(page)).toEqual([20, 10, 30, 40, 0]);
  });

  test('takes a double click for one click, though another entry is under the second', async () => {
    const page = await openList();
    await control(page, 'Remove Record 10').dblclick();
    expect(await order(page)).toEqual([0, 20, 30, 40]);
    await control(page, 'Move Record 30 up').dblclick();
    expect(await order(page)).toEqual([0, 30, 20, 40]);
  });

  test('removes one entry for a held key, and hands the focus on', async () => {
    const page = await openList();
    await control(page, 'Remove Record 20').focus();
    for (let repeats = 0; repeats < 3; repeats++) await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    expect(await order(page)).toEqual([0, 10, 30, 40]);
    expect(await focused(page)).toBe('Remove Record 30');
    for (let left = 4; left > 0; left--) await page.keyboard.press('Delete');
    expect(await order(page)).toEqual([]);
    expect(await focused(page)).toBe('priority-query');
    await page.click('#fetch-ranked');
    await shows(page, '#announcer', 'Add something to the list first');
  });

  test('explains a repeat and a full list, and shows no records of an earlier list', async () => {
    const page = await openList();
    await ask(page, 'priority', 20);
    await shows(page, '#announcer', 'Record 20 is already in the list, at 3');
    await page.fill('#priority input', '1');
    await page.click('#fetch-ranked');
    await shows(page, '.arrivals', 'line 1.');
    expect(await texts(page, '.arrivals pre')).toEqual([0, 10, 20, 30, 40, 1].map((i) => `line ${i}.`));

    for (const position of [2, 3, 4, 5, 6]) await ask(page, 'priority', position);
    await shows(page, '#announcer', 'at most 10');
    expect(await order(page)).toHaveLength(10);
    expect(await page.inputValue('#priority input')).toBe('6');
    expect(await page.textContent('#priority .result')).toBe('');
  });
});
