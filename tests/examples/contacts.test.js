// The contact discovery example, run as its README says.
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { loadVoprf } from 'helix-ot/voprf';
import { describe, expect, test } from 'vitest';
import { noChromium, sharedBrowser, texts } from '../browser/demo-page.js';
import { newPage, overflows, PHONE, shows } from '../browser/support.js';
import { range } from '../support/range.js';
import { scratch } from '../support/scratch.js';
import { serverOf } from './support.js';

const { start, refusal } = serverOf('contacts');
const { path, write } = scratch();
const MEMBERS = write(
  'members.txt',
  '\ufeffada@example.com\r\n+1 202 555 0143\r\njosé@example.org\r\n+44 7700 900123\r\n',
);

describe.skipIf(noChromium)('the page', () => {
  const browser = sharedBrowser();

  async function open(url) {
    const page = await newPage(browser(), PHONE);
    await page.goto(url);
    await shows(page, 'output', 'Ready, with the tags of 4 members.');
    async function find(contacts) {
      if (contacts) await page.getByLabel('Contacts').fill(contacts.join('\n'));
      await page.getByRole('button').click();
      await page.locator('button:enabled').waitFor();
      return [await page.textContent('output'), ...(await texts(page, 'li'))].join('\n');
    }
    return { page, find };
  }

  test('finds members without sending a contact', async () => {
    const { page, find } = await open((await start([MEMBERS])).url);
    const sent = [];
    page.on('request', (request) => request.method() === 'POST' && sent.push(request.postDataBuffer()));
    expect(await find()).toBe('Members among your contacts: 2 of 3.\nada@example.com\n+12025550143');
    const typed = ['ADA@example.com', 'ada@example.com', 'jose\u0301@example.org', 'bo@example.com', 'eve@example.com'];
    expect(await find(typed)).toBe('Members among your contacts: 2 of 4.\nada@example.com\njosé@example.org');
    expect(await find([' '])).toBe('Enter 1 to 1000 contacts.');
    expect(sent.map(({ length }) => length)).toEqual([96, 128]);
    expect(sent[0].subarray(0, 32)).not.toEqual(sent[1].subarray(0, 32));
  });

  test('finds a member however the contact was pasted', async () => {
    const { find } = await open((await start([MEMBERS])).url);
    const spellings = {
      '+12025550143': [
        '\u202a+1 (202) 555-0143\u202c',
        '\u200e+1\u00a0202\u2011555\u20130143',
        '+1 202\u2212555\u20140143,',
        '001 202 555 0143',
        'tel:+1-202-555-0143',
        '+1 202 555 0143 ext. 12',
      ],
      '+447700900123': ['+44 (0)7700 900123', '0044 (0) 7700 900123', '(+44) 7700 900123', '＋４４ 7700 900123'],
      'ada@example.com': [
        'Ada <ada@example.com>',
        'ada@example.com,',
        '"Lovelace, Ada" <Ada@Example.com>;',
        'Lovelace, Ada <ada@example.com>',
        '\u2068ada@example.com\u2069',
        'mailto:ada@example.com',
      ],
    };
    for (const [member, lines] of Object.entries(spellings)) {
      for (const line of lines) expect.soft(await find([line]), line).toContain(`1 of 1.\n${member}`);
    }
    expect(await find(['+1 202 555 0143, +44 7700 900123; Ada <ada@example.com>'])).toContain('3 of 3');
  });

  test('names each line that it did not understand, as text that fits a phone', async () => {
    const { page, find } = await open((await start([MEMBERS])).url);
    const unclear = [
      '202 555 0143',
      '<b>ada</b>',
      '+1 202',
      '2025550143, Ada <ada@example.com>',
      'W'.repeat(200),
      '('.repeat(40),
    ];
    const shown = await find(['ada@example.com', '', ...unclear]);
    expect(shown).toContain('1 of 1.');
    expect(await texts(page, '#unclear li')).toEqual(unclear.map((line, i) => `Line ${i + 3}: ${line}`));
    expect(await overflows(page)).toBe(false);
    expect(await find(['ada'])).toContain('Line 1: ada');
  });

  test('says to reload when its server has gone, and when it is back', async () => {
    const { url, port, stop } = await start([MEMBERS]);
    const { find } = await open(url);
    await stop();
    expect(await find()).toMatch(/^The server does not answer.*reload/);
    await start([MEMBERS, '--port', port]);
    expect(await find()).toMatch(/did not use the key that it published.*reload/);
  });
});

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
  for (const [args, message] of [
    [[path('absent.txt')], /^There is no file .*\n$/],
    [[write('latin.txt', Buffer.from('josé@example.org', 'latin1'))], /^.* is not UTF-8 text.*\n$/],
    [[write('empty.txt', '\n')], /^.* has no members.*\n$/],
    [[write('local.txt', 'ada@example.com\r\n555 0143\r\n')], /^Line 2 of .* country code.*\n$/],
    [['--port', 'http'], /^--port takes a number.*\n$/],
    [['--port', port], /^Port \d+ is in use.*\n$/],
  ]) {
    expect(await refusal(args)).toMatch(message);
  }
});
