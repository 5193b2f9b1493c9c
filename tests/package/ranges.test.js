// The example of IP ranges, against a plain search of its data's other edition, in which addresses are numbers.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launch, overflows, PHONE, shows } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';
import { checkTypes, copyExample, refusalOf, sourceOf, startExample } from './examples.js';

const WIDTH = { 4: 32, 6: 128 };

let [folder, example, library, source, site] = [];
beforeAll(async () => {
  folder = await copyExample('ranges');
  site = await startExample(folder, ['npm', 'start']);
  example = await import(join(folder, 'ranges.js'));
  library = await import(createRequire(join(folder, 'server.js')).resolve('helix-ot'));
  const read = (family) =>
    readFileSync(join(folder, `node_modules/@ip-location-db/asn-country/asn-country-ipv${family}-num.csv`), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(','))
      .map(([first, last, country]) => ({ first: BigInt(first), last: BigInt(last), country }));
  source = { 4: read(4), 6: read(6) };
});
afterAll(() => site?.stop());

async function open(url, options) {
  const [sender, helper] = ['sender', 'helper'].map((path) => url.replace('http', 'ws') + path);
  const receiver = await library.connect({ sender, helper, decode: library.json, ...options });
  onTestFinished(() => receiver.close());
  return receiver;
}

function textOf(family, number) {
  const hex = number.toString(16).padStart(WIDTH[family] / 4, '0');
  return family === 4 ? Buffer.from(hex, 'hex').join('.') : hex.match(/.{4}/g).join(':');
}

/** The lowest and the highest address under a prefix of the metadata. */
const endsOf = (prefix) => ['0', '1'].map((bit) => BigInt(`0b${prefix.slice(1).padEnd(WIDTH[prefix[0]], bit)}`));
const numberOf = (address) => endsOf(example.bitsOf(address))[0];
const sample = (items, count) => range(count, (i) => items[Math.round((i * (items.length - 1)) / (count - 1))]);

test.each([4, 6])('IPv%i: the buckets tile the space, and answers at every kind of edge are right', async (family) => {
  const receiver = await open(site.url);
  const buckets = receiver.info.metadata.prefixes.filter((prefix) => prefix[0] === `${family}`).map(endsOf);
  const size = 2n ** BigInt(WIDTH[family]);
  expect(buckets.length).toBeGreaterThan(100);
  expect([...buckets.map(([first]) => first), size]).toEqual([0n, ...buckets.map(([, last]) => last + 1n)]);

  const crossing = buckets.filter(([edge]) => source[family].find(({ last }) => last >= edge)?.first < edge);
  const edges = [
    ...sample(source[family], 25).map(({ first, last }) => [first, last]),
    ...sample(buckets, 25),
    ...sample(crossing, 10),
  ];
  const numbers = edges.flatMap(([first, last]) => [first - 1n, first, last, last + 1n]);
  const outcomes = new Set();
  for (const number of numbers.filter((n) => n >= 0n && n < size)) {
    const address = textOf(family, number);
    const found = await example.findRange(receiver, example.bitsOf(address));
    const expected = source[family].find(({ first, last }) => first <= number && number <= last);
    expect(found && { first: numberOf(found[0]), last: numberOf(found[1]), country: found[2] }, address).toEqual(
      expected,
    );
    outcomes.add(expected !== undefined);
  }
  expect(outcomes.size).toBe(2);
});

test('any address takes one lookup, of the same size', async () => {
  let frames = [];
  const onMessage = (party, direction, { length }) => frames.push(`${party} ${direction} ${length}`);
  const receiver = await open(site.url, { onMessage });
  const views = [];
  for (const address of ['193.0.6.139', '10.0.0.1', '2001:200::1', 'ffff::']) {
    frames = [];
    await example.findRange(receiver, example.bitsOf(address));
    views.push(frames.sort());
  }
  expect(views[0].filter((frame) => frame.startsWith('helper sent')).length).toBe(1);
  for (const view of views) expect(view).toEqual(views[0]);
});

test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('the page answers at localhost, and gives its credit', async () => {
  const browser = await launch();
  onTestFinished(() => browser.close());
  const page = await browser.newPage(PHONE);
  await page.goto(site.url);
  for (const [address, answer] of [
    [' 1.0.0.255 ', '1.0.0.255 is registered in Australia (AU), in the range 1.0.0.0 to 1.0.0.255.'],
    ['::ffff:1.0.1.0', 'China (CN)'],
    ['2001:200::1', 'Japan (JP)'],
    ['10.0.0.1', '10.0.0.1 is in no range.'],
    ...['1.1', '010.0.0.1', '1.0.0.256', '1::2::3', ''].map((text) => [text, 'Enter an IPv4 or IPv6 address']),
  ]) {
    await page.getByLabel('address').fill(address);
    expect(await page.locator('output').textContent()).toBe('');
    await page.getByRole('button').click();
    await shows(page, 'output', answer);
  }
  await shows(page, 'footer', 'Number Resource Organization');
  expect.soft(await overflows(page)).toBe(false);

  writeFileSync(join(folder, 'one.csv'), '1.0.0.0,1.0.0.9,NO');
  const brief = await startExample(folder, [process.execPath, 'server.js', join(folder, 'one.csv')]);
  await page.goto(brief.url).finally(brief.stop);
  await page.getByRole('button').click();
  await shows(page, 'output', /failed.*reload/);
});

test('a table that is republished after its prefixes were read gives no wrong range', async () => {
  const { Replica, startHelper, startSender } = await import(
    createRequire(join(folder, 'server.js')).resolve('helix-ot/server')
  );
  /** A bucket for each range. */
  function replicaOf(...ranges) {
    const spans = ranges.map((range) => ({ first: example.bitsOf(range[0]), last: example.bitsOf(range[1]), range }));
    const buckets = example.bucketsOf(spans, 1);
    const records = buckets.map(({ ranges }) => JSON.stringify(ranges));
    return Replica.fromRecords(records, { metadata: { prefixes: buckets.map(({ prefix }) => prefix) } });
  }
  const [low, middle, high] = [1, 65, 200].map((byte) => [`${byte}.0.0.0`, `${byte}.0.0.9`, 'NO']);
  const secret = 'ab'.repeat(32);
  const sender = await startSender({ secret, tables: { ranges: await replicaOf(low, high) } });
  const helper = await startHelper({ secret, follow: [sender.url], pollMs: 100 });
  onTestFinished(() => Promise.all([helper.close(), sender.close()]));
  const receiver = await library.connect({ sender: sender.url, helper: helper.url, decode: library.json });
  onTestFinished(() => receiver.close());

  // Another part of the page refreshes too, so the receiver takes indices to be the new version's.
  let republish = async (version) => {
    await sender.replace('ranges', await replicaOf(low, middle, high));
    await expect.poll(async () => (await receiver.refresh()).version, { timeout: 30_000 }).not.toBe(version);
  };
  const racing = {
    get: (...args) => receiver.get(...args),
    async refresh() {
      const info = await receiver.refresh();
      await republish?.(info.version);
      republish = undefined;
      return info;
    },
  };
  expect(await example.findRange(racing, example.bitsOf('200.0.0.5'))).toEqual(high);
});

test('it serves a file of one’s own, and says in one line why it cannot', async () => {
  const file = (text) => {
    writeFileSync(join(folder, 'own.csv'), text);
    return 'own.csv';
  };
  const { port } = new URL(site.url);
  const refuses = async (line, ...args) => expect(await refusalOf(folder, ...args)).toEqual([1, `${line}\n`]);
  await refuses('There is no file absent.csv.', 'absent.csv');
  await refuses('There are no ranges in own.csv.', file('\n'));
  await refuses('Line 2 of own.csv is not a range such as 1.0.0.0,1.0.0.255,AU.', file('::1,::2,NO\n::4,::3,NO'));
  await refuses('The range from ::2 to ::3 overlaps another.', file('::2,::3,NO\n::1,::2,SE'));
  const good = file('\ufeff10.0.0.0,10.0.0.9,NO\r\n');
  await refuses(`Port ${port} is in use. Choose another with --port.`, good, '--port', port);

  const own = await startExample(folder, [process.execPath, 'server.js', join(folder, good)]);
  onTestFinished(own.stop);
  const receiver = await open(own.url);
  expect(await example.findRange(receiver, example.bitsOf('10.0.0.9'))).toEqual(['10.0.0.0', '10.0.0.9', 'NO']);
  expect(await example.findRange(receiver, example.bitsOf('::1'))).toBeUndefined();
});

test('its types check, and its lock names no download address', async () => {
  await checkTypes(folder);
  expect(readFileSync(sourceOf('ranges', 'package-lock.json'), 'utf8')).not.toMatch(/"resolved": "\w+:/);
});
