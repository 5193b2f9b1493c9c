import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { expectWorkingPage } from './bundled.js';
import { binOf, CHECKOUT, installProject } from './install.js';
import { entryPointResults, found, sealedLookUp, useEntryPoints } from './jobs.js';
import { run, start } from './processes.js';
import { NATIVE } from './programs.js';

// Version 15 builds with webpack, and version 16 with Turbopack.
describe.each([15, 16])('Next.js %i, with no settings:', (version) => {
  let server;
  let buildLog;
  beforeAll(async () => {
    const project = await installProject(inject('packed'), `next-${version}`);
    await cp(join(CHECKOUT, 'tests/package/next-app'), project, { recursive: true });
    const next = binOf(project, 'next');
    const { stdout, stderr } = await run(project, [next, 'build']);
    buildLog = stdout + stderr;
    server = await start(project, [next, 'start', '--hostname', '127.0.0.1', '--port', '0'], /http:\/\/[\d.:]+/);
  });
  afterAll(() => server?.stop());

  test('the build has no warning about helix-ot', () => {
    expect(buildLog).not.toContain('node_modules/helix-ot');
  });

  test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('a client component works', async () => {
    await expectWorkingPage(server.match[0]);
  });

  test('a route handler can start the servers', async () => {
    expect(await (await fetch(`${server.match[0]}/serve`, { method: 'POST' })).json()).toBe('buzz');
  });

  test('a route handler works', async () => {
    const inRoute = async (job) =>
      (await fetch(`${server.match[0]}/lookup`, { method: 'POST', body: JSON.stringify(job) })).json();
    expect(await inRoute(sealedLookUp())).toEqual(found(NATIVE));
    expect(await inRoute(useEntryPoints())).toEqual(await entryPointResults(NATIVE));
  });
});
