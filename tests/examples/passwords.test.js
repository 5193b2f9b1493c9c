import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'helix-ot';
import { Replica, startSender } from 'helix-ot/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { inputOf, positionsOf, publicSecretOf } from '../../src-ts/replica/format/entries.js';
import { rowLayoutOf } from '../../src-ts/replica/format/rows.js';
import { noChromium, sharedBrowser } from '../browser/demo-page.js';
import { newPage, overflows, PHONE, shows } from '../browser/support.js';
import { kernels, numbered, versionOf } from '../replica/stored.js';
import { scratch } from '../support/scratch.js';
import { closing } from '../support/servers.js';
import { serverOf } from './support.js';

const { start } = serverOf('passwords');
const LIST = scratch().write('breached.txt', 'hunter2\r\n# 1\r\n two words \r\nhunter2\r\n');

test('it serves a list as a public set, with each line as it is', async () => {
  const { port } = await start([LIST]);
  const list = closing(await connect({ sender: `ws://127.0.0.1:${port}/sender`, oneServer: true }));
  expect(list.info).toMatchObject({ public: true, count: 3 });
  const records = await list.lookupMany(['hunter2', '# 1', ' two words ', 'two words', 'Hunter2']);
  expect(records.map(Boolean)).toEqual([true, true, true, false, false]);
});

describe.skipIf(noChromium)('the page', () => {
  const browser = sharedBrowser();

  /** `before` is given the page before it loads. */
  async function open(url, before) {
    const page = await newPage(browser(), PHONE);
    const sent = [];
    page.on('websocket', (socket) => {
      sent.push(Buffer.from(socket.url()));
      socket.on('framesent', ({ payload }) => sent.push(payload));
    });
    await before?.(page);
    await page.goto(url);
    await shows(page, 'output', 'Ready');
    page.on('request', (request) => sent.push(Buffer.from(request.url())));
    async function check(password) {
      await page.getByLabel('Password').fill(password);
      expect(await page.textContent('output')).toBe('');
      sent.length = 0;
      await page.keyboard.press('Enter');
      await shows(page, 'output', /^(Breached|Not)/);
      return page.textContent('output');
    }
    return { page, sent, check };
  }

  test('sends the same for any password, with no hash of it, and fails plainly when its server has gone', async () => {
    const { url, stop } = await start();
    const { page, sent, check } = await open(url);
    await shows(page, '#limit', /chosen passwords fail/);
    expect(await check('LetMeIn')).toMatch(/^Breached/);
    const hit = [...sent];
    const digests = ['sha1', 'sha256'].map((name) => createHash(name).update('letmein').digest().subarray(0, 6));
    const traces = ['LetMeIn', 'letmein', ...digests, ...digests.map((digest) => digest.toString('hex'))];
    expect(traces.filter((trace) => Buffer.concat(hit).includes(trace))).toEqual([]);

    expect(await check('Tr0mb0ne under the quince')).toMatch(/^Not on this list/);
    const sizes = (frames) => frames.map(({ length }) => length).sort();
    expect(sizes(sent)).toEqual(sizes(hit));
    expect(Buffer.concat(sent).length).toBeGreaterThan(24_576);
    expect(await overflows(page)).toBe(false);

    await stop();
    expect(await check('another unlisted one')).toMatch(/^Not checked/);
  });

  test('shows no answer about a password that has since been edited', async () => {
    let gate;
    const { page, check } = await open((await start([LIST])).url, (page) =>
      page.routeWebSocket(/sender/, (socket) => {
        socket.connectToServer().onMessage(async (message) => {
          await gate;
          socket.send(message);
        });
      }),
    );
    let release;
    gate = new Promise((resolve) => {
      release = resolve;
    });
    await page.getByLabel('Password').fill('hunter');
    await page.keyboard.press('Enter');
    await shows(page, 'output', 'Checking');
    await page.keyboard.press('2');
    release();
    await page.locator('button:enabled').waitFor();
    expect(await page.textContent('output')).toBe('');
    expect(await check('hunter2')).toMatch(/^Breached/);
  });

  /** Serves the example's page, beside a sender that has changed a byte in the row of "key 1". */
  async function cheatingServer() {
    const passwords = await Replica.fromEntries(numbered(2000), { public: true });
    const { manifest, snapshot } = versionOf(passwords);
    const bucketOf = (key) =>
      positionsOf(manifest, [publicSecretOf(kernels, manifest.publicKey, inputOf(kernels, manifest, key))])[0];
    const rowOf = (key) => Math.floor(bucketOf(key) / rowLayoutOf(manifest).bucketsPerRow);
    snapshot.base.buckets.bucket(0, bucketOf('key 1'))[5] ^= 1;

    const honest = await start([LIST]);
    const server = createServer(async ({ url }, response) => {
      const file = await fetch(new URL(url, honest.url));
      response.writeHead(file.status, { 'content-type': file.headers.get('content-type') ?? 'text/plain' });
      response.end(await file.text());
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    closing(await startSender({ server, path: '/sender', tables: { passwords }, oneServer: ['passwords'] }));
    const [spared] = numbered(2000).find(([key]) => rowOf(key) !== rowOf('key 1'));
    return { url: `http://127.0.0.1:${server.address().port}/`, spared };
  }

  test('gives no verdict from a spoiled row, and then sends nothing more', async () => {
    const { url, spared } = await cheatingServer();
    const { page, sent, check } = await open(url);
    expect(await check(spared)).toMatch(/^Breached/);
    const frames = sent.length;
    expect(await check('key 1')).toMatch(/^Not checked: the server gave a false answer/);
    expect(await page.locator('input:enabled, button:enabled').count()).toBe(0);

    // Even a submission that no person could make gets the same words.
    await page.locator('form').dispatchEvent('submit');
    await shows(page, 'output', 'false answer');
    expect(sent.length).toBe(frames);
  });
});
