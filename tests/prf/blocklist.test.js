import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { readWords } from '../../demo/examples/blocklist/words.js';
import { launch } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { scratch } from '../support/scratch.js';

const SERVER = fileURLToPath(new URL('../../demo/examples/blocklist/server.js', import.meta.url));

const { path, write } = scratch();
const WINDOWS_LIST = write('windows.txt', Buffer.from('# French\r\nc\x9cur \r\n\xe9t\xe9\r#1', 'latin1'));

test('the blocklist example reads a list in the encoding that it is given', async () => {
  expect(await readWords(WINDOWS_LIST, 'windows-1252')).toEqual(['cœur', 'été', '#1']);
});

test('the blocklist example explains in one line why it cannot start', async () => {
  const taken = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => taken.close());
  await once(taken, 'listening');
  for (const [args, why] of [
    [[WINDOWS_LIST], /^error: .* give its --encoding.*\n$/],
    [[path('none.txt')], /^error: .*no such file.*\n$/],
    [['--port', `${taken.address().port}`], /^error: .*already in use.*\n$/],
  ]) {
    const { status, stderr } = spawnSync(process.execPath, [SERVER, ...args], { encoding: 'utf8', timeout: 30_000 });
    expect([status, stderr]).toEqual([1, expect.stringMatching(why)]);
  }
});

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

    await page.goto(url.replace('127.0.0.1', 'localhost'));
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
