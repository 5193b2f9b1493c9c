// Using the demo's first page.
import { afterAll, beforeAll } from 'vitest';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { launch, newPage, shows } from './support.js';

export const noChromium = lacks(BROWSERS.chromium, 'Chromium');

/** A file whose record at each position names that position. */
export const LINES = Array.from({ length: 50 }, (_, i) => `line ${i}.`).join('\n');

/** Returns a function that gives the suite's browser. */
export function sharedBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());
  return () => browser;
}

export async function open(browser, url, options) {
  const page = await newPage(browser, options);
  await page.goto(url);
  await shows(page, '#search .status', 'is ready');
  return page;
}

export async function ask(page, panel, query) {
  await page.fill(`#${panel} input`, `${query}`);
  await page.press(`#${panel} input`, 'Enter');
}

export const texts = (page, selector) => page.locator(selector).allTextContents();

/** The cells of a chart's row. */
export const figures = (page, hasText) =>
  page.locator('.chart tr', { hasText }).first().locator('td').allTextContents();
