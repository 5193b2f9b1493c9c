// Safari's engine, as WebKitGTK has it.
import { beforeAll, describe, expect, test } from 'vitest';
import { BROWSERS } from '../support/browser.js';
import { findProgram, lacks } from '../support/requires.js';
import { expectWorkingPage } from './bundled.js';
import { bundlePage } from './esbuild.js';
import { inPage, site } from './pages.js';
import { otExtension } from './peers.js';

describe.skipIf(lacks(BROWSERS.webkit && findProgram('xvfb-run'), "WebKitGTK's MiniBrowser, and Xvfb"))(
  'WebKit',
  () => {
    let folder;
    beforeAll(async () => {
      folder = await bundlePage({ format: 'esm', splitting: true });
    });

    test('runs lookups, with and without WebAssembly, and the other entry points', async () => {
      await expectWorkingPage((await site(folder)).url, 'webkit');
    });

    test('receives OTs by extension from a sender in Node', async () => {
      const { job, chosen } = await otExtension();
      expect(await inPage('webkit', (await site(folder)).url, job)).toEqual(chosen);
    });
  },
);
