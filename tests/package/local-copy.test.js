// The recipe that keeps a local copy between visits, in Chromium, on a replica of tens of megabytes.
import { mkdtemp, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { launch } from '../browser/support.js';
import { LONG_TASK, mostWorkInTask } from '../browser/work.js';
import { BROWSERS } from '../support/browser.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';
import { bundle } from './esbuild.js';
import { site } from './pages.js';
import { recipesOf } from './recipes.js';

const { app, projects } = inject('packed');
const { Publisher, Replica, startHelper, startSender } = await import(
  createRequire(join(app, 'index.js')).resolve('helix-ot/server')
);

const recordOf = (i) => `record ${i} `.padEnd(600, '.');
const KEYS = range(300, (i) => `key ${101 * i + 1}`);
const RECORDS = range(300, (i) => recordOf(101 * i + 1));

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('a local copy in Chromium', () => {
  let [browser, folder, publisher, replica, sender, helper] = [];
  beforeAll(async () => {
    const place = await mkdtemp(join(projects, 'copy-'));
    const source = join(place, 'public');
    publisher = await Publisher.open({ name: 'words', folder: source, state: join(place, 'private') });
    await publisher.publish(range(40_000, (i) => [`key ${i}`, recordOf(i)]));
    const { publisherKey, tableKeyFile } = publisher;
    replica = await Replica.follow({ source, publisherKey, tableKeyFile, pollMs: 50 });
    const secret = 'a secret that only these servers share';
    sender = await startSender({ secret, tables: { words: replica }, copies: ['words'], open: true });
    helper = await startHelper({ secret, follow: [sender.url] });

    const [recipe] = recipesOf('guide/recipes.md')['Keeping a local copy between visits'];
    await writeFile(join(app, 'copy.js'), `${recipe}export { connect, text };`);
    folder = await bundle(['copy.js'], { format: 'esm', splitting: true });
    await writeFile(join(folder, 'index.html'), '<!doctype html>');
    browser = await launch();
  });
  afterAll(() => Promise.all([browser, helper, sender, replica, publisher].map((resource) => resource?.close())));

  /** A tab with empty storage, and `visit`, which loads its page anew and connects by the recipe. */
  async function newVisitor(hostname = 'localhost') {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    const url = (await site(folder)).url.replace('127.0.0.1', hostname);
    await page.goto(url);
    const connect = () =>
      page.evaluate(`import('/copy.js').then(async ({ openCopy }) => {
        let progress = 0;
        globalThis.receiver = await openCopy('${sender.url}/words', ({ done, total }) => (progress = done / total));
        return { progress, bytes: receiver.stats.bytesReceived };
      })`);
    const lookUp = (keys) => page.evaluate((wanted) => globalThis.receiver.lookupMany(wanted), keys);
    return { page, connect, lookUp, visit: () => page.reload().then(connect) };
  }

  const copyBytes = () => replica.rows * replica.rowBytes;

  test('a visit downloads only what its storage lacks', async () => {
    const { page, visit, lookUp } = await newVisitor();
    expect(copyBytes()).toBeGreaterThan(24e6);
    const first = await visit();
    expect([first.progress, first.bytes > copyBytes()]).toEqual([1, true]);

    const second = await visit();
    expect(second.progress).toBe(0);
    expect(second.bytes).toBeLessThan(2500);
    expect(await lookUp(['key 0', 'key 2', 'new'])).toEqual([recordOf(0), recordOf(2), undefined]);

    const { version, bytesWritten } = await publisher.update({
      set: Object.entries({ 'key 0': 'changed', new: 'added' }),
      delete: ['key 2'],
    });
    await expect.poll(() => replica.version, { timeout: 30_000 }).toBe(version);
    const third = await visit();
    expect(third.bytes).toBeGreaterThan(3 * replica.rowBytes);
    expect(third.bytes).toBeLessThan(Math.min(bytesWritten + 2500, copyBytes() / 200));
    expect(await lookUp(['key 0', 'key 2', 'new'])).toEqual(['changed', undefined, 'added']);

    await page.evaluate(async () => {
      const cache = await caches.open((await caches.keys())[0]);
      const piece = (await cache.keys())[5];
      const bytes = new Uint8Array(await (await cache.match(piece)).arrayBuffer());
      await cache.put(piece, new Response(bytes.reverse()));
    });
    expect((await visit()).progress).toBe(1);
    expect((await visit()).progress).toBe(0);
    expect(await lookUp(['key 0', 'key 1'])).toEqual(['changed', recordOf(1)]);
  });

  test('a page with no Cache API still gets its records', async () => {
    const { page, connect, lookUp } = await newVisitor('insecure.test');
    expect(await page.evaluate('typeof caches')).toBe('undefined');
    await connect();
    expect(await lookUp(['key 1'])).toEqual([recordOf(1)]);
  });

  test('no task is long in a download, a second visit or a lookup of 300 keys', async () => {
    const { page, visit, lookUp } = await newVisitor();
    const work = await mostWorkInTask(browser, page, async () => {
      expect([(await visit()).progress, await lookUp(KEYS), (await visit()).progress]).toEqual([1, RECORDS, 0]);
    });
    expect(work).toBeLessThan(LONG_TASK);
  });

  test('nor in a lookup of 300 keys from two servers', async () => {
    const { page, lookUp } = await newVisitor();
    const work = await mostWorkInTask(browser, page, async () => {
      await page.reload();
      await page.evaluate(`import('/copy.js').then(async ({ connect, text }) => {
      globalThis.receiver = await connect({ sender: '${sender.url}', helper: '${helper.url}', decode: text });
    })`);
      expect(await lookUp(KEYS)).toEqual(RECORDS);
    });
    expect(work).toBeLessThan(LONG_TASK);
  });
});
