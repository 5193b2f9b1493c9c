// The paid catalogue, in Chromium. Vite's development server runs it, so StrictMode mounts everything twice.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launch, shows } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { freePorts } from '../support/ports.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';
import { checkTypes, copyExample, refusalOf, sourceOf, startExample } from './examples.js';
import { recipesOf } from './recipes.js';

const CREDITS = 100;
/** A purchase is these six messages: the unlock, which is charged, and then a fetch from each server. */
const STEPS = ['to shop 1', 'from shop 1', 'to shop 2', 'from shop 2', 'to helper 1', 'from helper 1'];

const itemOf = (id, text = `The text of ${id}.`) => ({ id, title: `Title ${id}.`, price: '$1', text });
let items = [
  itemOf('short', '<b>x</b>'),
  itemOf('with a much longer id', 'long '.repeat(400).trim()),
  ...range(2 * STEPS.length, (i) => itemOf(`${i}`)),
];

let [folder, site] = [];
const write = (text = JSON.stringify(items)) => writeFileSync(join(folder, 'items.json'), text);
beforeAll(async () => {
  folder = await copyExample('catalogue');
  write();
  const [port] = await freePorts(1);
  site = await startExample(folder, ['npm', 'start', '--', 'items.json', '--port', port, '--credits', CREDITS]);
});
afterAll(() => site?.stop());

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  /** A new customer's page. `wire` lists the messages since it was last emptied, and withholds the one named `drop`. */
  async function open(url = site.url) {
    const page = await browser.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    const wire = { messages: [], drop: undefined, open: new Set(), down: false };
    await page.routeWebSocket(/\/(shop|helper)/, (near) => {
      if (wire.down) return near.close();
      const [party, far] = [/shop|helper/.exec(near.url())[0], near.connectToServer()];
      wire.open.add(near);
      for (const [from, to, way] of [
        [near, far, `to ${party}`],
        [far, near, `from ${party}`],
      ]) {
        from.onMessage((bytes) => {
          const name = `${way} ${wire.messages.filter((message) => message.way === way).length + 1}`;
          // The shop tells the page its credits just before it answers an unlock. The two count as one step.
          if (way !== 'from shop' || bytes.length > 40) wire.messages.push({ way, name, bytes });
          if (name !== wire.drop) to.send(bytes);
        });
        from.onClose(() => {
          wire.open.delete(near);
          to.close();
        });
      }
    });
    await page.goto(url);
    await page.getByRole('listitem').first().waitFor({ timeout: 90_000 });
    const buy = ({ title }) => page.getByRole('button', { name: `Buy ${title}` }).click();
    const credits = async () => Number(/\d+/.exec(await page.getByRole('status').textContent()));
    return { page, wire, buy, credits, has: ({ text }) => shows(page, 'article', text) };
  }

  test('under StrictMode one link to each server stays open, and the shop sees any item alike', async () => {
    const { page, wire, buy, has, credits } = await open();
    await expect.poll(() => wire.open.size).toBe(2);
    const requests = [];
    page.on('request', (request) => request.url().endsWith('favicon.ico') || requests.push(request.url()));
    const [views, sent] = [[], []];
    for (const item of items.slice(0, 3)) {
      wire.messages = [];
      await buy(item);
      await has(item);
      views.push(Object.fromEntries(wire.messages.map(({ name, bytes }) => [name, bytes.length])));
      sent.push(...wire.messages.filter(({ way }) => way === 'to shop').map(({ bytes }) => bytes));
    }
    expect(Object.keys(views[0]).sort()).toEqual(STEPS.toSorted());
    for (const view of views) expect(view).toEqual(views[0]);
    expect(Buffer.concat(sent).includes('short')).toBe(false);
    expect([requests, await credits()]).toEqual([[], CREDITS - 3]);

    // The blinded key differs even for the same item, so the shop cannot compare it with a purchase of its own.
    const other = await open();
    other.wire.messages = [];
    await other.buy(items[0]);
    await other.has(items[0]);
    expect(other.wire.messages[0].bytes.subarray(-32)).not.toEqual(sent[0].subarray(-32));
  });

  test.each([
    ['stays', 0],
    ['withdraws the item', STEPS.length],
  ])('a reload at each step loses nothing and costs one credit, while the catalogue %s', async (_, offset) => {
    const { page, wire, buy, has, credits } = await open();
    const watcher = offset > 0 && (await open());
    await buy(items[0]);
    await has(items[0]);
    let left = await credits();
    for (const [i, step] of STEPS.entries()) {
      const item = itemOf(`${offset + i}`);
      Object.assign(wire, { messages: [], drop: step });
      await buy(item);
      await expect.poll(() => wire.messages.map(({ name }) => name), { timeout: 30_000 }).toContain(step);
      await shows(page, 'article', 'Buying…');
      wire.drop = undefined;
      if (watcher) {
        items = items.filter(({ id }) => id !== item.id);
        write();
        await watcher.page.getByText(item.title).waitFor({ state: 'detached' });
      }
      await page.reload();
      await has(item);
      expect(await credits(), step).toBe(--left);
    }
    await page.reload();
    await has(items[0]);
    expect(await page.getByRole('article').count()).toBe(STEPS.length + 1);
  });

  test('a page outlives lost links, and its next load completes the purchase that they cut', async () => {
    const { page, wire, buy, has, credits } = await open();
    await buy(items[0]);
    await has(items[0]);
    const before = await credits();
    Object.assign(wire, { messages: [], drop: 'from shop 1' });
    await buy(items[1]);
    await expect.poll(() => wire.messages.length, { timeout: 30_000 }).toBe(2);
    Object.assign(wire, { drop: undefined, down: true });
    for (const socket of wire.open) await socket.close();
    await shows(page, 'article', 'Not delivered');
    await shows(page, '[role=alert]', 'out of reach');
    wire.down = false;
    await page.getByText('out of reach').waitFor({ state: 'detached' });
    await page.reload();
    await has(items[1]);
    expect(await credits()).toBe(before - 1);
  });

  test('an open page follows the catalogue', async () => {
    const { page, buy, has } = await open();
    await page.evaluate('globalThis.sameLoad = true');
    const added = itemOf('added');
    items = [{ ...items[0], price: '$77', text: 'A second edition.' }, ...items.slice(1), added];
    write();
    await shows(page, 'li', '$77');
    for (const item of [added, items[0]]) {
      await buy(item);
      await has(item);
    }
    expect(await page.evaluate('globalThis.sameLoad')).toBe(true);
  });

  test('with its own items: credits run out, and a failed purchase waits for its buyer', async () => {
    const [port] = await freePorts(1);
    const shop = await startExample(folder, [process.execPath, 'server.js', '--port', port, '--credits', 1]);
    onTestFinished(shop.stop);
    const [first, second] = JSON.parse(readFileSync(join(folder, 'catalogue.json')));
    const { page, wire, buy, has } = await open(shop.url.replace('localhost', '127.0.0.1'));
    await buy(first);
    await has(first);
    await buy(second);
    await shows(page, 'article', 'you have no credits left');
    await page.reload();
    await shows(page, 'li', first.title);
    await has(first);
    await shows(page, 'article', 'you have no credits left');
    expect(await page.getByRole('status').textContent()).toBe('');
    wire.messages = [];
    await page.getByRole('button', { name: 'Try again' }).click();
    await shows(page, '[role=status]', 'Credits left: 0');

    await shop.stop();
    await shows(page, '[role=alert]', 'The shop is out of reach');
    await has(first);
  });
});

test('Vite does not give the texts away', async () => {
  for (const path of ['items.json', `@fs${folder}/items.json`, `@fs${folder}/items.json?raw`]) {
    expect(await (await fetch(site.url + path)).text()).not.toContain('The text of');
  }
});

test('it says in one line why it cannot start', async () => {
  const { port } = new URL(site.url);
  const path = join(folder, 'own.json');
  const refuses = async (line, ...args) => expect(await refusalOf(folder, ...args)).toEqual([1, `${line}\n`]);
  await refuses(`There is no file ${path}.`, 'own.json');
  await refuses(`Port ${port} is in use. Choose another with --port.`, '--port', port);
  for (const [text, line] of [
    ['[{', `Cannot read ${path} as JSON in UTF-8.`],
    ['[{"id":1}]', `${path} must be a list of items, each with the strings id, title, price, text.`],
    [JSON.stringify([items[0], items[0]]), `Two items in ${path} have the same id.`],
  ]) {
    writeFileSync(path, text);
    await refuses(line, 'own.json');
  }
});

test('its hook is the manual’s recipe, its types check, and its lock names no download address', async () => {
  const read = (file) => readFileSync(sourceOf('catalogue', file), 'utf8');
  expect(recipesOf('guide/recipes.md').React[0]).toBe(read('page/use-replica.ts'));
  expect(read('package-lock.json')).not.toMatch(/"resolved": "\w+:/);
  await checkTypes(folder);
});
