// The contact discovery example, run as its README says.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { loadVoprf } from 'helix-ot/voprf';
import { expect, onTestFinished, test } from 'vitest';
import { launch } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';
import { scratch } from '../support/scratch.js';

const SERVER = fileURLToPath(new URL('../../demo/examples/contacts/server.js', import.meta.url));
const { path } = scratch();

function run(...args) {
  const server = spawn(process.execPath, [SERVER, ...args]);
  onTestFinished(() => server.kill());
  return server;
}

async function start(...args) {
  const server = run(...args);
  const [url] = String(await once(server.stdout, 'data')).match(/http\S+/);
  return { server, url, port: new URL(url).port };
}

test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))(
  'a page at localhost finds members without sending a contact',
  async () => {
    writeFileSync(
      path('members.txt'),
      '\ufeffada@example.com\r\n+1 202 555 0143\r\njosé@example.org\r\n<b>bold</b>\r\n',
    );
    const { server, url, port } = await start(path('members.txt'));
    const browser = await launch();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const sent = [];
    page.on('request', (request) => request.method() === 'POST' && sent.push(request.postDataBuffer()));
    async function find(contacts, status) {
      if (contacts) await page.getByLabel('Contacts').fill(contacts.join('\n'));
      await page.getByRole('button').click();
      await page.getByText(status).waitFor();
      return page.getByRole('listitem').allTextContents();
    }

    expect(url).toContain('//localhost:');
    await page.goto(url);
    await page.getByText('Ready, with the tags of 4 members.').waitFor();
    expect(await find(undefined, '2 of 3')).toEqual(['ada@example.com', '+12025550143']);
    const typed = ['ADA@example.com', 'ada@example.com', 'jose\u0301@example.org', '<b>bold</b>', 'eve@example.com'];
    expect(await find(typed, '3 of 4')).toEqual(['ada@example.com', 'josé@example.org', '<b>bold</b>']);
    expect(await find([' '], 'Enter 1 to 1000 contacts.')).toEqual([]);
    expect(sent.map(({ length }) => length)).toEqual([96, 128]);
    expect(sent[0].subarray(0, 32)).not.toEqual(sent[1].subarray(0, 32));

    server.kill();
    await once(server, 'exit');
    expect(await find(typed, 'The server does not answer.')).toEqual([]);
    await start(path('members.txt'), '--port', port);
    expect(await find(typed, 'did not use the key that it published')).toEqual([]);
  },
);

test('a client that cheats is refused, and requests sent together cannot pass the limit', async () => {
  const { port } = await start();
  async function post(body, headers) {
    const options = { host: '127.0.0.1', port, method: 'POST', path: '/evaluate', agent: false };
    const sending = request({ ...options, headers: { 'content-type': 'application/octet-stream', ...headers } });
    const [response] = await once(sending.end(body), 'response');
    await text(response);
    return response.statusCode;
  }
  const { publicKey: element } = (await loadVoprf()).generateKeyPair();
  const elements = (count) => Buffer.alloc(32 * count, element);

  for (const body of [Buffer.alloc(0), Buffer.alloc(32), Buffer.alloc(33), elements(1001)])
    expect(await post(body)).toBe(400);
  expect(await post(elements(1), { 'transfer-encoding': 'chunked' })).toBe(400);
  expect(await post(elements(1), { 'content-type': 'text/plain' })).toBe(415);
  expect(await post(elements(1), { host: 'other.example' })).toBe(403);
  expect((await Promise.all(range(4, () => post(elements(1000))))).sort()).toEqual([200, 200, 429, 429]);
  expect([await post(elements(499)), await post(elements(1))]).toEqual([200, 429]);
});

test('a bad file or port gets one plain line', async () => {
  const { port } = await start();
  writeFileSync(path('latin.txt'), 'josé@example.org', 'latin1');
  writeFileSync(path('empty.txt'), '\n');
  for (const [args, message] of [
    [[path('absent.txt')], /^There is no file .*\n$/],
    [[path('latin.txt')], /^.* is not UTF-8 text.*\n$/],
    [[path('empty.txt')], /^.* has no members.*\n$/],
    [['--port', 'http'], /^--port takes a number.*\n$/],
    [['--port', port], /^Port \d+ is in use.*\n$/],
  ]) {
    const server = run(...args);
    const [printed, [status]] = await Promise.all([text(server.stderr), once(server, 'exit')]);
    expect([printed, status]).toEqual([expect.stringMatching(message), 1]);
  }
});
