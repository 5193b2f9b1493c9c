// Pages in Chromium, driven by Playwright.
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { BROWSERS, CHROMIUM_FLAGS } from '../support/browser.js';

export const LONG_TASK_MS = 50;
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

/**
 * Runs `visit`, which loads one page and uses it, and returns the lengths of that page's tasks of over 50 ms. A
 * PerformanceObserver finds them by the wall clock, which on a busy machine also runs while the thread waits for a core.
 * So each is then looked up in Chromium's trace, and judged by the time for which the thread really ran.
 */
export async function longTasksOf(browser, page, visit) {
  await page.addInitScript(() => {
    const seen = [];
    const observer = new PerformanceObserver((list) => seen.push(...list.getEntries()));
    observer.observe({ type: 'longtask', buffered: true });
    globalThis.takeLongTasks = () => ({
      markMs: performance.mark('end of the visit').startTime,
      tasks: [...seen, ...observer.takeRecords()].map(({ startTime, duration }) => ({ startTime, duration })),
    });
  });
  await browser.startTracing(page, { categories: ['toplevel', 'blink.user_timing'] });
  let observed;
  let trace;
  try {
    await visit();
    observed = await page.evaluate(() => globalThis.takeLongTasks());
  } finally {
    trace = JSON.parse(await browser.stopTracing()).traceEvents;
  }

  const mark = trace.find(({ name }) => name === 'end of the visit');
  const ran = trace.filter(({ pid, tid, tdur }) => pid === mark.pid && tid === mark.tid && tdur !== undefined);
  return observed.tasks
    .map(({ startTime, duration }) => {
      // The observer rounds to a millisecond, and its task also spans any wait just outside the traced one.
      const [from, to] = [startTime - 2, startTime + duration + 2].map((ms) => mark.ts + 1000 * (ms - observed.markMs));
      const around = ran.filter(({ ts, dur }) => ts <= to && from <= ts + dur);
      return around.length > 0 ? Math.max(...around.map(({ tdur }) => tdur / 1000)) : duration;
    })
    .filter((ms) => ms > LONG_TASK_MS);
}
