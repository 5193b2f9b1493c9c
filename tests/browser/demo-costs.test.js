import { describe, expect, onTestFinished, test } from 'vitest';
import { demoOf } from '../cli/demo-process.js';
import { tcpProxy } from '../support/tcp-proxy.js';
import { ask, figures, LINES, noChromium, open, texts } from './demo-page.js';
import { launch, shows } from './support.js';

/** A server's heartbeat between two readings is on the socket but in no lookup. One comes every ten seconds. */
const HEARTBEAT_BYTES = 8;

/** Opens a demo in a browser that reaches each server through a TCP proxy. */
async function openThroughProxies(demo) {
  const onData = (chunk, connection) => {
    connection.isWebSocket ??= /upgrade: websocket/i.test(chunk);
  };
  const servers = [demo.sender.url, demo.helper.url];
  const proxies = await Promise.all(servers.map((url) => tcpProxy(url, { onData })));
  const rules = servers.map((url, i) => `MAP ${new URL(url).host} ${new URL(proxies[i].url).host}`);
  const browser = await launch([`--host-resolver-rules=${rules}`]);
  onTestFinished(() => browser.close());
  const page = await open(browser, demo.url);

  const counts = () =>
    proxies.flatMap(({ connections }) =>
      ['bytesRead', 'bytesWritten'].map((field) =>
        connections.reduce((sum, { isWebSocket, near }) => sum + (isWebSocket ? near[field] : 0), 0),
      ),
    );

  /** Runs a lookup, and checks the bytes that the page says were sent to and got from each server. */
  async function expectTrueBytes(title, lookUp, usesHelper = true) {
    const before = counts();
    await lookUp();
    await shows(page, '#last', title);
    const moved = counts().map((count, i) => count - before[i]);
    const totals = (await texts(page, '#wire .total')).join().replaceAll(',', '');
    const shown = totals.match(/\d+/g).map(Number);
    expect([shown[0], shown[2]]).toEqual([moved[0], moved[2]]);
    for (const i of [1, 3]) {
      expect(moved[i]).toBeGreaterThanOrEqual(shown[i]);
      expect((moved[i] - shown[i]) % HEARTBEAT_BYTES).toBe(0);
      expect(moved[i] - shown[i]).toBeLessThanOrEqual(4 * HEARTBEAT_BYTES);
    }
    expect(shown[2] > 0).toBe(usesHelper);
    return shown;
  }
  return { page, helper: proxies[1], expectTrueBytes };
}

describe.skipIf(noChromium)("the demo's figures", () => {
  test('match the sockets, for each method and mode', async () => {
    const { page, expectTrueBytes } = await openThroughProxies(await demoOf('lines.txt', LINES, ['--replica']));
    const fetchList = () => page.click('#fetch-ranked');

    for (const mode of ['computational', 'unconditional']) {
      await page.check(`[value=${mode}]`);
      // Each method's first lookup only makes sure that its links are open.
      await page.click('#tab-search');
      await ask(page, 'search', 1);
      await shows(page, '#last', `Two servers, ${mode}, for record 1`);
      const [toSender, , toHelper] = await expectTrueBytes('record 2', () => ask(page, 'search', 2));
      const price = Number.parseFloat(await page.textContent(`#price-${mode}`));
      expect(Math.abs(price - toSender - toHelper)).toBeLessThanOrEqual(4);

      await page.click('#tab-helix');
      await ask(page, 'helix', 3);
      await shows(page, '#last', `Helix OT, ${mode}, for record 3`);
      await expectTrueBytes('record 4', () => ask(page, 'helix', 4));

      await page.click('#tab-priority');
      await fetchList();
      await shows(page, '#last', `Priority OT, ${mode}`);
      await page.locator('.ranking .remove').first().click();
      await expectTrueBytes(`a list of ${await page.locator('.ranking li').count()}`, fetchList);
    }
  }, 120_000);

  test('match the socket with one server and with a local copy', async () => {
    const { page, expectTrueBytes } = await openThroughProxies(await demoOf('lines.txt', LINES, ['--one-server']));
    const price = async () => Number.parseFloat(await page.textContent('#price-computational'));
    const [alone] = await expectTrueBytes('One server', () => ask(page, 'search', 1), false);
    await shows(page, '#search pre', 'line 1.');
    expect(await price()).toBeCloseTo(alone / 1000, 0);

    await page.getByLabel('Local copy').check();
    await shows(page, '#last', 'Local copy');
    const [withCopy] = await expectTrueBytes('record 2', () => ask(page, 'search', 2), false);
    expect(await price()).toBe(withCopy);

    await page.getByLabel('Decks').check();
    await shows(page, '#last', 'Session, computational, for record 2');
  });

  test('include the bytes of a new session, and the wait for it', async () => {
    const demo = await demoOf('lines.txt', LINES, ['--allowance', '3']);
    const { page, helper, expectTrueBytes } = await openThroughProxies(demo);
    for (const position of [0, 1, 2]) {
      const [toSender] = await expectTrueBytes(`record ${position}`, () => page.fill('#search input', `${position}`));
      expect(toSender).toBe(0);
      await page.keyboard.press('Enter'); // This spends no second lookup.
      await shows(page, '#search .status', `has ${2 - position} lookup`);
    }
    await shows(page, '#cost tr', 'earlier, for the session');

    let stalledMs;
    const [toSender] = await expectTrueBytes('record 3', async () => {
      helper.pause();
      await ask(page, 'search', 3);
      const start = performance.now();
      await shows(page, '#search .waiting', 'the helper');
      stalledMs = performance.now() - start;
      helper.pause(false);
    });
    expect(toSender).toBeGreaterThan(0);
    const [, seconds] = /took ([\d.]+)\ss .* with the wait for a new session/.exec(
      await page.textContent('#search .status'),
    );
    expect(1000 * seconds).toBeGreaterThan(0.99 * stalledMs);
    await expect.poll(async () => (await figures(page, 'Session'))[2]).toContain(`${seconds}\u00a0s`);
  });
});
