// The paid catalogue, in Chromium. Vite's development server runs it, so StrictMode mounts everything twice.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launch, overflows, PHONE, shows } from '../browser/support.js';
import { BROWSERS } from '../support/browser.js';
import { freePorts } from '../support/ports.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';
import { checkTypes, copyExample, refusalOf, sourceOf, startExample } from './examples.js';
import { recipesOf } from './recipes.js';

const CREDITS = 100;
/** A purchase is these six messages: the unlock, which is charged, and then a fetch from each server. */
const STEPS = ['to shop 1', 'from shop 1', 'to shop 2', 'from shop 2', 'to helper 1', 'from helper 1'];

/** The first byte of the message that is charged. */
const UNLOCK = 24;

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
    const page = await browser.newPage(PHONE);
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
    const credits = async () => Number(await (await page.request.get(`${url}credits`)).text());
    return { page, wire, buy, credits, has: ({ text }) => shows(page, 'article', text) };
  }

  test('under StrictMode one link to each server stays open, and the shop sees any item alike', async () => {
    const { page, wire, buy, has, credits } = await open();
    await expect.poll(() => wire.open.size).toBe(2);
    const requests = [];
    page.on('request', (request) => /\/(favicon.ico|credits)$/.test(request.url()) || requests.push(request.url()));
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
    await shows(page, '[role=status]', 'Credits left: 0');
    const unlocks = () => wire.messages.filter(({ way, bytes }) => way === 'to shop' && bytes[0] === UNLOCK).length;
    expect(unlocks()).toBe(2);
    await page.getByRole('button', { name: 'Try again' }).click();
    await expect.poll(unlocks).toBe(3);

    await shop.stop();
    await shows(page, '[role=alert]', /The shop is out of reach.*reload/);
    await has(first);
  });

  describe('with 800 items and one credit', () => {
    const many = range(800, (i) => ({
      id: `guide-${i}`,
      title: i === 1 ? 'W'.repeat(200) : `A useful guide, number ${i}.`,
      price: '$4',
      text: `The first paragraph of ${i}.\n\nThe second.`,
    }));

    async function openShop(items) {
      const [port] = await freePorts(1);
      writeFileSync(join(folder, 'many.json'), JSON.stringify(items));
      const command = [process.execPath, 'server.js', join(folder, 'many.json'), '--port', port, '--credits', 1];
      const shop = await startExample(folder, command);
      onTestFinished(shop.stop);
      return shop.url;
    }
    const inSight = (locator) =>
      locator.evaluate((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return top >= 0 && bottom <= innerHeight;
      });

    test('the balance shows before any purchase, and follows one in another tab', async () => {
      const url = await openShop(many.slice(0, 100));
      const [one, other] = [await open(url), await open(url)];
      await shows(other.page, '[role=status]', 'Credits left: 1');
      await one.buy(many[0]);
      await shows(other.page, '[role=status]', 'Credits left: 0');
    });

    test('a text keeps its paragraphs, and a refusal shows where the buyer clicked', async () => {
      const { page, buy } = await open(await openShop(many));
      await buy(many[0]);
      await shows(page, 'article', 'The second.');
      expect.soft(await page.locator('article p').innerText()).toBe(many[0].text);
      await buy(many[400]);
      const refusal = page.getByText('no credits left').first();
      expect.soft([await inSight(refusal), await inSight(page.getByRole('status'))]).toEqual([true, true]);
      expect(await overflows(page)).toBe(false);
    });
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
    [
      JSON.stringify(range(1000, (i) => ({ ...itemOf(`${1000 + i}`), title: 'x'.repeat(82) }))),
      `The ids, titles and prices in ${path} take 99001 bytes, and a replica's metadata holds 49152. Shorten them, or split the items among several shops.`,
    ],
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
