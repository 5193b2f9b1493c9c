// Real IP ranges, from the example and the installed package, against a plain search of the data's other edition, in
// which addresses are numbers.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launch, overflows, PHONE, shows } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';
import { checkTypes, copyExample, refusalOf, sourceOf, startExample } from './examples.js';
import { binOf } from './install.js';
import { run } from './processes.js';

const WIDTH = { 4: 32, 6: 128 };
const HEADER = 'first,last,country\n';

let [folder, site] = [];
const installed = (name) => import(createRequire(join(folder, 'server.js')).resolve(name));
const dataOf = (edition) =>
  readFileSync(join(folder, `node_modules/@ip-location-db/asn-country/asn-country-ipv${edition}.csv`), 'utf8');

function file(text) {
  writeFileSync(join(folder, 'own.csv'), text);
  return 'own.csv';
}

function closing(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

beforeAll(async () => {
  folder = await copyExample('ranges');
  site = await startExample(folder, ['npm', 'start']);
});
afterAll(() => site?.stop());

async function open(url) {
  const { connect, json } = await installed('helix-ot');
  const [sender, helper] = ['sender', 'helper'].map((path) => url.replace('http', 'ws') + path);
  return closing(await connect({ sender, helper, decode: json }));
}

function textOf(family, number) {
  const hex = number.toString(16).padStart(WIDTH[family] / 4, '0');
  return family === 4 ? Buffer.from(hex, 'hex').join('.') : hex.match(/.{4}/g).join(':');
}

const sample = (items, count) => range(count, (i) => items[Math.round((i * (items.length - 1)) / (count - 1))]);

test.each([4, 6])('IPv%i: every boundary of a sample, and one either side, gives the right row', async (family) => {
  const receiver = await open(site.url);
  const [lines, numbers] = [family, `${family}-num`].map((edition) => dataOf(edition).trim().split('\n'));
  const source = numbers.map((line) => line.split(',', 2).map(BigInt));
  expect(receiver.info.count).toBeGreaterThan(200_000);

  const outcomes = new Set();
  for (const number of sample(source, 100).flatMap((ends) => ends.flatMap((end) => [end - 1n, end, end + 1n]))) {
    const address = textOf(family, number);
    const found = await receiver.lookup(address);
    const expected = lines[source.findIndex(([first, last]) => first <= number && number <= last)];
    expect(found && Object.values(found).join(), address).toBe(expected);
    outcomes.add(expected !== undefined);
  }
  expect(outcomes.size).toBe(2);
});

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('in Chromium', () => {
  async function ask(page, address) {
    await page.getByLabel('address').fill(address);
    expect(await page.locator('output').textContent()).toBe('');
    await page.getByRole('button').click();
    await shows(page, 'output', /^(?!Looking)./);
    return page.locator('output').textContent();
  }

  test('the page answers at localhost, and gives its credit', async () => {
    const page = await closing(await launch()).newPage(PHONE);
    await page.goto(site.url);
    for (const [address, answer] of [
      [' 1.0.0.255 ', '1.0.0.255 is registered in Australia (AU), in the range 1.0.0.0 to 1.0.0.255.'],
      ['::ffff:1.0.1.0', 'China (CN)'],
      ['2001:200::1', 'Japan (JP)'],
      ['10.0.0.1', '10.0.0.1 is in no range.'],
      ...['1.1', '010.0.0.1', '1.0.0.256', '1::2::3', ''].map((text) => [text, 'Enter an IPv4 or IPv6 address']),
    ]) {
      expect(await ask(page, address)).toContain(answer);
    }
    await shows(page, 'footer', 'Number Resource Organization');
    expect.soft(await overflows(page)).toBe(false);

    const own = join(folder, file(`${HEADER}1.0.0.0,1.0.0.9,NO`));
    const brief = await startExample(folder, [process.execPath, 'server.js', own]);
    await page.goto(brief.url).finally(brief.stop);
    await page.getByRole('button').click();
    await shows(page, 'output', /failed.*reload/);
  });

  test('the page locates an address while the command republishes the ranges as a secret table', async () => {
    // The address's range moves each time, so a page of one edition leads to no record of another.
    const editions = ['10.0.0.0,10.0.0.9,NO', '10.0.0.1,10.0.0.99,SE', '10.0.0.2,10.0.3.255,DK'];
    const real = dataOf(4) + dataOf(6);
    async function publish(edition, ...flags) {
      const command = [binOf(folder, 'helix-ot'), 'publish', file(`${HEADER}${real}${editions[edition]}`), ...flags];
      const places = ['--name', 'ranges', '--to', 'public', '--state', 'private', '--json'];
      return JSON.parse((await run(folder, [...command, ...places])).stdout);
    }
    const { publisherKey, tableKeyFile, bytesWritten: whole } = await publish(0, '--range', 'first,last');

    // The example's own page, in front of servers that follow the folder.
    const { Replica, startHelper, startSender } = await installed('helix-ot/server');
    const server = createServer(async ({ url }, response) => {
      const reply = await fetch(new URL(url, site.url));
      response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') }).end(await reply.text());
    });
    await once(closing(server).listen(0, '127.0.0.1'), 'listening');
    const [published, shared] = [
      { source: join(folder, 'public'), publisherKey },
      { server, secret: 'ab'.repeat(32) },
    ];
    const ranges = closing(await Replica.follow({ ...published, tableKeyFile, pollMs: 50 }));
    closing(await startSender({ ...shared, path: '/sender', tables: { ranges } }));
    closing(await startHelper({ ...shared, path: '/helper', follow: [published], pollMs: 300 }));
    const page = await closing(await launch()).newPage();
    await page.goto(`http://localhost:${server.address().port}/`);

    const answers = [];
    for (const [edition, line] of editions.entries()) {
      const [first, last, country] = line.split(',');
      const publishing = edition > 0 && publish(edition);
      const isNew = (answer) => answer.endsWith(`(${country}), in the range ${first} to ${last}.`);
      for (let answer = ''; !isNew(answer); ) {
        answer = await ask(page, '10.0.0.5');
        if (!isNew(answer)) expect(answer).toBe(answers.at(-1));
        answers.push(answer);
        expect(await ask(page, '2001:200::1')).toContain('Japan (JP)');
      }
      if (publishing) expect((await publishing).bytesWritten).toBeLessThan(whole / 100);
    }
    expect(answers.length).toBeGreaterThan(2 * editions.length);
  });
});

test('it serves a file of one’s own, and says in one line why it cannot', async () => {
  const { port } = new URL(site.url);
  const refuses = async (line, ...args) =>
    expect(await refusalOf(folder, ...args)).toEqual([1, expect.stringMatching(new RegExp(`^.*${line}.*\n$`))]);
  await refuses('absent.csv: no such file', 'absent.csv');
  await refuses('own.csv: the range on line 3 is reversed', file(`${HEADER}::1,::2,NO\n::4,::3,NO`));
  await refuses('own.csv: the ranges at line 2 and line 3 overlap', file(`${HEADER}::2,::3,NO\n::1,::2,SE`));
  const good = file(`\ufeff${HEADER}10.0.0.0,10.0.0.9,NO\r\n`);
  await refuses(`Port ${port} is in use. Choose another with --port.`, good, '--port', port);

  const own = await startExample(folder, [process.execPath, 'server.js', join(folder, good)]);
  onTestFinished(own.stop);
  const receiver = await open(own.url);
  expect(await receiver.lookup('10.0.0.9')).toEqual({ first: '10.0.0.0', last: '10.0.0.9', country: 'NO' });
  expect(await receiver.lookup('::1')).toBeUndefined();
});

test('its types check, and its lock names no download address', async () => {
  await checkTypes(folder);
  expect(readFileSync(sourceOf('ranges', 'package-lock.json'), 'utf8')).not.toMatch(/"resolved": "\w+:/);
});
