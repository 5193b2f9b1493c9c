// Chromium as people really have it: a hidden tab, a suspended page, no JIT, and a page served over https:.
import { beforeAll, describe, expect, test } from 'vitest';
import { BROWSERS } from '../support/browser.js';
import { findProgram, lacks } from '../support/requires.js';
import { bundlePage } from './esbuild.js';
import { lookUp } from './jobs.js';
import { inPage, secureSite, site } from './pages.js';
import { uploadToReader } from './peers.js';

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('in Chromium', () => {
  let folder;
  beforeAll(async () => {
    folder = await bundlePage({ format: 'esm', splitting: true });
  });

  test('a sender in a hidden tab does not wait for its timers', async () => {
    const job = { ...(await uploadToReader(256)), hidden: true };
    const { outcome, wakeUps } = await inPage('chromium', (await site(folder)).url, job, ['--disable-popup-blocking']);
    expect(outcome.sent).toBe(256);
    // A sender that is woken only by timers needs one for every 4 MiB.
    expect(wakeUps).toBeLessThan(32);
  });

  test.skipIf(lacks(findProgram('openssl'), 'openssl'))('ws: from an https: page names mixed content', async () => {
    // Chromium lets a page reach 127.0.0.1 in the clear, so the sender is given a name that leads there.
    const job = lookUp();
    job.argument.sender = job.argument.sender.replace('127.0.0.1', 'sender.test');
    const { failure } = await inPage('chromium', await secureSite(folder), job, ['--ignore-certificate-errors']);
    expect(failure).toMatchObject({ code: 'UNREACHABLE', message: expect.stringMatching(/mixed content.*wss:/) });
  });
});
