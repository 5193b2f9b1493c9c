// Calls a module's export in a process of its own, or in a new browser. The argument and the result travel as JSON.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { inBrowser } from '../support/browser.js';

/** A cross-origin isolated page has a finer clock. */
const headers = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };

async function inProcess(url, { name, argument, signal }) {
  const job = JSON.stringify({ url, name, argument });
  const child = fork(fileURLToPath(import.meta.url), [job], { execArgv: ['--expose-gc'] });
  const exit = once(child, 'exit');
  try {
    const died = exit.then(([code, cause]) => [{ error: `the process ended with ${cause ?? code}` }]);
    const [{ value, error }] = await Promise.race([once(child, 'message', { signal }), died]);
    if (error) throw new Error(error);
    return value;
  } finally {
    child.kill('SIGKILL');
    await exit;
  }
}

/** `call` has the export's `name`, its `argument`, and a `signal` that ends the process or the browser. */
export const callIsolated = (runtime, url, call) =>
  runtime === 'node' ? inProcess(url, call) : inBrowser(runtime, url, { ...call, headers });

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { url, name, argument } = JSON.parse(process.argv[2]);
  process.on('disconnect', () => process.exit());
  // Not awaited: the module may import this one, and would then wait for ever.
  import(url)
    .then((module) => module[name](argument))
    .then(
      (value) => process.send({ value }),
      (error) => process.send({ error: error.stack }),
    );
}
