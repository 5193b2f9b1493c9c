/** The longest task on the page's thread, in the thread's own CPU time, to which other processes add nothing. */
export async function longestTask(browser, page, work) {
  await browser.startTracing(page, { categories: ['toplevel', 'blink.user_timing'] });
  await page.evaluate(() => performance.mark('this thread'));
  const result = await work().catch((error) => error);
  // A task has no duration in the trace until it ends, and the one that answered `work` may still be running.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const { pid, tid } = traceEvents.find(({ name }) => name === 'this thread');
  const tasks = traceEvents.filter((event) => event.pid === pid && event.tid === tid && event.tdur);
  return { result, ms: tasks.reduce((longest, { tdur }) => Math.max(longest, tdur), 0) / 1000 };
}
