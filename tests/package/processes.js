import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

/** What npm and Vitest set for their children, and a user's shell would not have. */
const INHERITED = /^(npm_(package|lifecycle|command|config_local_prefix)|VITEST|NODE_ENV$|NODE_PATH$|HELIX_OT_)/;

const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
  NO_COLOR: '1',
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  DENO_NO_UPDATE_CHECK: '1',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  npm_config_prefer_offline: 'true',
};

/** Runs a program to its end. A failure's message has all that it printed. */
export async function run(cwd, [program, ...args], env) {
  try {
    return await promisify(execFile)(program, args, { cwd, env: { ...ENV, ...env }, maxBuffer: 1 << 26 });
  } catch (error) {
    error.message += error.stdout ?? '';
    throw error;
  }
}

/** Starts a server, and resolves once a line that it prints matches `ready`. `stop` ends its children too. */
export async function start(cwd, [program, ...args], ready, env) {
  const child = spawn(program, args, { cwd, env: { ...ENV, ...env }, detached: true });
  const closed = once(child, 'close');
  let output = '';
  child.stderr.on('data', (chunk) => {
    output += chunk;
  });
  const match = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      output += `${line}\n`;
      if (ready.test(line)) resolve(ready.exec(line));
    });
    closed.then(() => reject(new Error(`${program} ${args.join(' ')} ended before it was ready:\n${output}`)), reject);
  });
  async function stop() {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    await closed;
  }
  return { match, stop, pid: child.pid, closed };
}
