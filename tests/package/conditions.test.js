// Chromium as people really have it: a hidden tab, a suspended page, no JIT, and a page served over https:.
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { launch } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { findProgram, lacks } from '../support/requires.js';
import { bundlePage } from './esbuild.js';
import { lookUp } from './jobs.js';
import { inPage, secureSite, site } from './pages.js';
import { otExtension, relayTo, uploadToReader } from './peers.js';

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('in Chromium', () => {
  let folder;
  beforeAll(async () => {
    folder = await bundlePage({ format: 'esm', splitting: true }, ['suspended.js']);
  });

  test('a sender in a hidden tab does not wait for its timers', async () => {
    const job = { ...(await uploadToReader(256)), hidden: true };
    const { outcome, wakeUps } = await inPage('chromium', (await site(folder)).url, job, ['--disable-popup-blocking']);
    expect(outcome.sent).toBe(256);
    // A sender that is woken only by timers needs one for every 4 MiB.
    expect(wakeUps).toBeLessThan(32);
  });

  test.each([
    ['closed', 'cut'],
    ['silently dropped', 'forget'],
  ])('a suspended page whose links were %s answers its first call', async (_, fate) => {
    const timeoutMs = 8000;
    const { servers } = inject('packed');
    const relays = await Promise.all([servers.sender, servers.replicaSender, servers.helper].map(relayTo));
    const [sender, replicaSender, helper] = relays.map(({ url }) => url);
    const browser = await launch();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`${(await site(folder)).url}/suspended.js`);
    await page.evaluate(
      `import('/suspended.js').then(({ open }) => open(${JSON.stringify({ sender, replicaSender, helper, timeoutMs })}))`,
    );
    expect(await page.evaluate('lookUp()')).toEqual(['value 1', 'value 2']);

    // Stopping all of the browser's processes is what a laptop's sleep does.
    const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
    for (const { id } of processInfo) process.kill(id, 'SIGSTOP');
    for (const relay of relays) relay[fate]();
    await sleep(timeoutMs);
    for (const { id } of processInfo) process.kill(id, 'SIGCONT');
    expect(await page.evaluate('lookUp()')).toEqual(['value 1', 'value 2']);
  });

  test("with no JIT and no WebAssembly, an extension's set-up is not one long silence", async () => {
    // The default base OTs would take minutes.
    const { job, chosen, frameTimes } = await otExtension({ base: 'masny-rindal-mlkem' }, 64);
    const slowJob = { ...job, withoutWebAssembly: true };
    expect(await inPage('chromium', (await site(folder)).url, slowJob, ['--js-flags=--jitless'])).toEqual(chosen);
    const silences = frameTimes.slice(1).map((time, i) => time - frameTimes[i]);
    expect(Math.max(...silences)).toBeLessThan((frameTimes.at(-1) - frameTimes[0]) / 2);
  });

  test.skipIf(lacks(findProgram('openssl'), 'openssl'))('ws: from an https: page names mixed content', async () => {
    // Chromium lets a page reach 127.0.0.1 in the clear, so the sender is given a name that leads there.
    const job = lookUp({ insecure: true });
    job.argument.sender = job.argument.sender.replace('127.0.0.1', 'sender.test');
    const { failure } = await inPage('chromium', await secureSite(folder), job, ['--ignore-certificate-errors']);
    expect(failure).toMatchObject({ code: 'UNREACHABLE', message: expect.stringMatching(/mixed content.*wss:/) });
  });
});
