// Counts the work that a page does between yields, in WebAssembly instructions. Unlike a time, the count does not grow
// on a busy machine. Work done in JavaScript is not counted.

/** A laptop runs about this many in a millisecond. */
const INSTRUCTIONS_IN_MS = 1e7;
/** The work in a task of 50 ms, which browsers call long. */
export const LONG_TASK = 50 * INSTRUCTIONS_IN_MS;

/** Rewrites a module so that it adds the length of each straight run of code that it enters to the export `work`. */
async function metered(wasm) {
  const { default: binaryen } = await import('binaryen');
  const plain = binaryen.readBinary(wasm);
  plain.setFeatures(binaryen.Features.All);
  const lines = [];
  let run = [];
  for (const line of plain.emitStackIR().trim().split('\n').slice(0, -1)) {
    // Declarations are in brackets, and instructions are not.
    const declares = /^\s*[()]/.test(line);
    if (!declares) run.push(line);
    if (!declares && !/^\s*(loop|if|else|end|br\w*|return)\b/.test(line)) continue;
    if (run.length > 0) lines.push(`(global.set $work (i64.add (global.get $work) (i64.const ${run.length})))`);
    lines.push(run.join('\n'), declares ? line : '');
    run = [];
  }
  const counting = binaryen.parseText(`${lines.join('\n')} (global $work (export "work") (mut i64) (i64.const 0)))`);
  return counting.emitBinary();
}

/** Runs in the page. Each call of a kernel leaves a mark in the trace with its count. */
function meterKernels(instructionsInMs) {
  const { compile, instantiate } = WebAssembly;
  const now = performance.now.bind(performance);
  let total = 0;
  // The library yields by the clock, so work moves the clock on. A fast machine then fits no more into a task.
  performance.now = () => now() + total / instructionsInMs;
  WebAssembly.compile = async (bytes) => compile(await globalThis.metered(bytes));
  WebAssembly.instantiate = async (module) => {
    const { work, ...exports } = (await instantiate(module)).exports;
    for (const [name, kernel] of Object.entries(exports)) {
      if (typeof kernel !== 'function') continue;
      exports[name] = (...args) => {
        work.value = 0n;
        const status = kernel(...args);
        total += Number(work.value);
        performance.mark(`work ${work.value}`);
        return status;
      };
    }
    return { exports };
  };
}

/** Runs `visit`, which loads the page and uses it, and returns the most instructions that one of the page's tasks ran. */
export async function mostWorkInTask(browser, page, visit) {
  await page.exposeFunction('metered', metered);
  await page.addInitScript(meterKernels, INSTRUCTIONS_IN_MS);
  await browser.startTracing(page, { categories: ['toplevel', 'blink.user_timing'] });
  let events;
  try {
    await visit();
    // A task has no duration in the trace until it ends, and the one that answered `visit` may still be running.
    await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
  } finally {
    events = JSON.parse(await browser.stopTracing()).traceEvents;
  }
  // A task's microtasks lie after it in the trace, so work belongs to the last task that began on its thread.
  const [lastTasks, work] = [new Map(), new Map()];
  for (const event of events.sort((a, b) => a.ts - b.ts)) {
    const thread = `${event.pid} ${event.tid}`;
    if (event.name === 'ThreadControllerImpl::RunTask') lastTasks.set(thread, event);
    const [, count] = /^work (\d+)$/.exec(event.name) ?? [];
    const task = lastTasks.get(thread);
    if (count) work.set(task, (work.get(task) ?? 0) + Number(count));
  }
  return Math.max(0, ...work.values());
}
