// The examples' servers, as processes that run in the checkout.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';

export function serverOf(example) {
  const script = fileURLToPath(new URL(`../../demo/examples/${example}/server.js`, import.meta.url));
  return {
    /** Runs it until the test ends. */
    async start(args = []) {
      const server = spawn(process.execPath, [script, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
      const ended = once(server, 'exit');
      const stop = () => server.kill() && ended;
      onTestFinished(stop);
      const failed = ended.then(() => Promise.reject(new Error(`the ${example} example ended`)));
      const [url] = /http\S+/.exec(await Promise.race([once(server.stdout, 'data'), failed]));
      return { url, port: new URL(url).port, stop };
    },

    /** What it prints when it cannot start. */
    async refusal(args, env) {
      const options = { env: { ...process.env, ...env }, timeout: 30_000 };
      const { code, stderr } = await promisify(execFile)(process.execPath, [script, ...args], options).catch((e) => e);
      expect(code).toBe(1);
      return stderr;
    },
  };
}
