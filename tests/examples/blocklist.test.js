import { connect } from 'helix-ot';
import { describe, expect, onTestFinished, test } from 'vitest';
import { noChromium, sharedBrowser } from '../browser/demo-page.js';
import { newPage, overflows, PHONE, shows } from '../browser/support.js';
import { range } from '../support/range.js';
import { scratch } from '../support/scratch.js';
import { serverOf } from './support.js';

const { start, refusal } = serverOf('blocklist');
const { path, write } = scratch();
const WINDOWS_LIST = write('windows.txt', Buffer.from('# French\r\nc\x9cur \r\n\r\n\xe9t\xe9\r#1\n#1\n1.50', 'latin1'));

async function receiverOf({ url }) {
  const [sender, helper] = ['sender', 'helper'].map((path) => url.replace('http', 'ws') + path);
  const receiver = await connect({ sender, helper, expect: { method: 'replica' } });
  onTestFinished(() => receiver.close());
  return receiver;
}

test('it serves a list as a replica, read in the encoding that it is given', async () => {
  const list = await receiverOf(await start([WINDOWS_LIST, '--encoding', 'windows-1252']));
  expect(list.info.count).toBe(4);
  const records = await list.lookupMany(['cœur', 'été', '#1', '1.50', '# French']);
  expect(records.map(Boolean)).toEqual([true, true, true, true, false]);
});

test('a client learns no more verdicts than its quota', async () => {
  const list = await receiverOf(await start());
  for (const round of range(10)) await list.lookupMany(range(100, (i) => `guess ${round} ${i}`));
  await expect(list.lookup('letmein')).rejects.toMatchObject({ code: 'ALLOWANCE' });
});

test('it explains in one line why it cannot start', async () => {
  expect(await refusal([WINDOWS_LIST])).toMatch(/^error: .*encoding.*\n$/);
  expect(await refusal([path('none.txt')])).toMatch(/^error: .*none\.txt.*\n$/);
  expect(await refusal(['--port', (await start()).port])).toMatch(/^error: .*already in use.*\n$/);
});

describe.skipIf(noChromium)('the page', () => {
  const browser = sharedBrowser();

  async function open(url) {
    const page = await newPage(browser(), PHONE);
    const frames = [];
    page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => frames.push(payload)));
    expect((await page.goto(url)).status()).toBe(200);
    await shows(page, 'output', /Ready.* 20 words/);
    async function check(word) {
      await page.getByLabel('Word').fill(word);
      expect(await page.textContent('output')).toBe('');
      frames.length = 0;
      await page.getByRole('button').click();
      await shows(page, 'output', /blocklist|failed/i);
      return page.textContent('output');
    }
    return { page, frames, check };
  }

  test('checks words without sending them, and fits a phone', async () => {
    const { page, frames, check } = await open(`${(await start()).url}?from=mail`);
    const sizes = () => frames.map(({ length }) => length).sort();
    expect(await check('letmein')).toBe('“letmein” is on the blocklist.');
    expect(frames.filter((frame) => frame.includes('letmein'))).toEqual([]);
    const hit = sizes();
    expect(hit).not.toEqual([]);
    expect(await check('<b>letmein</b>')).toBe('“<b>letmein</b>” is not on the blocklist.');
    expect(sizes()).toEqual(hit);
    expect(await check(' contrasen\u0303a')).toBe('“contrasen\u0303a” is on the blocklist.');
    await check('W'.repeat(200));
    expect(await overflows(page)).toBe(false);
  });

  test('says to reload when its server has gone', async () => {
    const { url, stop } = await start();
    const { check } = await open(url);
    await stop();
    expect(await check('dragon')).toMatch(/failed.*reload/);
  });
});
