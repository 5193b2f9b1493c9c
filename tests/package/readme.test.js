// Runs the README's examples as they are written, but for their ports.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, test, vi } from 'vitest';
import { freePorts } from '../support/ports.js';
import { run, start } from './processes.js';

const { app } = inject('packed');
const readme = readFileSync(join(app, 'node_modules/helix-ot/README.md'), 'utf8');

const blocks = (markdown, language) =>
  [...markdown.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'))].map(([, code]) => code);
// The first sender takes the default port.
const commands = blocks(readme, 'sh').join('').replace('--one-server', '--one-server --port 7410');
const programs = blocks(readme, 'js');

/** From each port that the commands listen on to a free one. */
const ports = new Map();
const onFreePorts = (code) => code.replace(/\b\d{4,5}\b/g, (number) => ports.get(number) ?? number);

let shell;
beforeAll(async () => {
  const named = [...commands.matchAll(/--port (\d+)/g)].map(([, port]) => port);
  for (const [i, port] of (await freePorts(named.length)).entries()) ports.set(named[i], port);
  // Offline, npx can run only the installed package.
  const script = `${onFreePorts(commands)}echo started; wait`;
  shell = await start(app, ['bash', '-euc', script], /^started$/, { npm_config_offline: 'true' });
  for (const port of ports.values()) {
    await vi.waitFor(async () => expect((await fetch(`http://127.0.0.1:${port}/-/ready`)).status).toBe(200), {
      timeout: 60_000,
      interval: 200,
    });
  }
});
afterAll(() => shell?.stop());

test('the README starts one server and then two, and has programs to run', () => {
  expect(ports.size).toBe(3);
  expect(programs).not.toEqual([]);
});

test.each(programs)('program %$ prints what its comments say', async (code) => {
  const promised = [...code.matchAll(/^console\.log\(.*\); \/\/ (.*)$/gm)].map(([, line]) => line);
  writeFileSync(join(app, 'example.js'), onFreePorts(code));
  const { stdout } = await run(app, [process.execPath, 'example.js']);
  expect(stdout.trimEnd().split('\n')).toEqual(promised);
});
