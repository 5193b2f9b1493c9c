import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { launch } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';

const SERVER = fileURLToPath(new URL('../../demo/examples/blocklist/server.js', import.meta.url));

test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))(
  'the blocklist example checks words without sending them',
  async () => {
    const server = spawn(process.execPath, [SERVER], { stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => server.kill());
    const browser = await launch();
    onTestFinished(() => browser.close());
    const [url] = String(await once(server.stdout, 'data')).match(/http\S+/);

    const page = await browser.newPage();
    const [requests, frames] = [[], []];
    page.on('request', (request) => requests.push(request.url()));
    page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => frames.push(payload)));
    const shown = (text) => page.getByText(text).waitFor();
    async function check(word, verdict) {
      await page.getByLabel('Word').fill(word);
      await page.getByRole('button').click();
      await shown(verdict);
    }

    await page.goto(url);
    await shown('Ready, with the values of 20 words.');
    const loaded = requests.length;
    await check('letmein', '“letmein” is on the blocklist.');
    await check('<b>letmein</b>', '“<b>letmein</b>” is not on the blocklist.');
    await check('contrasen\u0303a', '“contraseña” is on the blocklist.');
    await check('letmein', '“letmein” is on the blocklist.');

    expect(requests).toHaveLength(loaded);
    expect(frames.filter((frame) => frame.includes('letmein'))).toEqual([]);
    const queries = frames.slice(-4);
    expect(queries.map(({ length }) => length)).toEqual([105, 105, 105, 105]);
    expect(queries[0].subarray(9, 57)).not.toEqual(queries[3].subarray(9, 57));

    server.kill();
    await once(server, 'exit');
    await check('dragon', /Failed: cannot reach the sender/);
  },
);
