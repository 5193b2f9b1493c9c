// Pages in Chromium, driven by Playwright.
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { BROWSERS, CHROMIUM_FLAGS } from '../support/browser.js';

const HOSTS = ['127.0.0.1', 'localhost'];

export const launch = (flags = []) =>
  chromium.launch({ executablePath: BROWSERS.chromium, args: [...CHROMIUM_FLAGS, ...flags] });

/** A page for one test, which fails if it throws, breaks its security policy or asks for anything from elsewhere. */
export async function newPage(browser, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => HOSTS.includes(new URL(request.url()).hostname) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  return page;
}

/** Waits for an element to hold some text. */
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

export const PHONE = { viewport: { width: 320, height: 640 } };

/** Whether the page is wider than its window. */
export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
