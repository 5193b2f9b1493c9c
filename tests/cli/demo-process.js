// The built demo, as a process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { scratch } from '../support/scratch.js';
import { BIN } from './support.js';

/** A file that lasts until the test ends. */
export const fileWith = (name, contents) => scratch(onTestFinished).write(name, contents);

/** Runs `helix-ot demo` in a process group of its own. `ended` resolves once it and its children have all gone. */
export function spawnDemo(args, { env = { PORT: '0' }, bin = BIN, cwd } = {}) {
  const child = spawn(process.execPath, [bin, 'demo', ...args], {
    env: { ...process.env, PORT: undefined, NODE_PATH: undefined, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
    cwd,
  });
  // The children share the pipes, which close only when the last of them ends.
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]).then(([[status], stderr]) => ({
    status,
    stderr,
  }));
  function stop() {
    child.kill();
    return ended;
  }
  return { child, ended, stop };
}

/** As `spawnDemo`, once the demo is ready, with what it printed. */
export async function startDemo(args, options) {
  const demo = spawnDemo([...args, '--json'], options);
  const failed = demo.ended.then(({ stderr }) => Promise.reject(new Error(`the demo ended: ${stderr}`)));
  const [line] = await Promise.race([once(demo.child.stdout, 'data'), failed]);
  return { ...demo, ...JSON.parse(line) };
}

/** A demo of a file, until the test ends. */
export async function demoOf(name, contents, args = [], options = {}) {
  const demo = await startDemo([fileWith(name, contents), ...args], options);
  onTestFinished(demo.stop);
  return demo;
}
