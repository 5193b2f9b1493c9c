import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { demoOf } from '../cli/demo-process.js';
import { ask, LINES, noChromium, open, sharedBrowser, texts } from './demo-page.js';
import { newPage, shows } from './support.js';

const pause = ({ pid }) => process.kill(pid, 'SIGSTOP');
const resume = ({ pid }) => process.kill(pid, 'SIGCONT');

describe.skipIf(noChromium)("the demo's pages", () => {
  const browser = sharedBrowser();

  test('name a paused server, offer to cancel, and recover', async () => {
    const demo = await demoOf('lines.txt', LINES, ['--replica']);
    const page = await open(browser(), demo.url);
    await ask(page, 'search', 1);
    await shows(page, '#search pre', 'line 1.');

    pause(demo.helper);
    await ask(page, 'search', 2);
    expect(await page.textContent('#search .result')).toBe('');
    await shows(page, '#search .waiting', 'Waiting for the helper to answer');
    await page.getByRole('button', { name: 'Cancel' }).click();
    await shows(page, '#search .status', 'Cancelled the request for record 2');
    expect(await page.locator('#search input:focus').count()).toBe(1);
    await page.keyboard.press('Enter');
    await shows(page, '#search .status', 'Fetching record 2');
    resume(demo.helper);
    await shows(page, '#search pre', 'line 2.');
    expect(await page.textContent('#search .waiting')).toBe('');

    pause(demo.sender);
    await page.click('#tab-helix');
    await ask(page, 'helix', 3);
    await shows(page, '#helix .waiting', 'Waiting for the sender to answer');
    await page.keyboard.press('Enter');
    await shows(page, '#helix .notice', 'still fetching record 3');
    await page.check('[value=unconditional]');
    await page.press('#helix input', 'Enter');
    await shows(page, '#helix .notice', 'took the place of the request for record 3');
    await ask(page, 'helix', 4);
    resume(demo.sender);
    await shows(page, '#helix .result', 'Record 4 line 4.');
    await page.getByRole('button', { name: 'Pick another' }).click();
    expect(await page.textContent('#helix .result')).toBe('');
  }, 120_000);

  test('drop a request whose question is edited while it runs', async () => {
    const demo = await demoOf('lines.txt', LINES);
    const page = await open(browser(), demo.url);
    pause(demo.sender);
    await page.click('#tab-helix');
    await ask(page, 'helix', 3);
    await page.fill('#helix input', '4');
    expect(await page.textContent('#helix .status')).toContain('Cancelled the request for record 3');
    await page.click('#tab-priority');
    await page.click('#fetch-ranked');
    await page.getByRole('button', { name: 'Remove Record 0' }).click();
    expect(await page.textContent('#priority .status')).toContain('Cancelled the request for a list of 5');

    resume(demo.sender);
    await page.click('#fetch-ranked');
    await shows(page, '#last', 'a list of 4');
    expect(await texts(page, '.arrivals pre')).toEqual([10, 20, 30, 40].map((i) => `line ${i}.`));
    expect(await page.textContent('#helix .result')).toBe('');
  });

  test.each([
    ['a replica', 'search', ['--replica']],
    ['a session', 'search', []],
    ['a deck', 'helix', []],
  ])("count none of a replaced lookup's messages, in %s", async (_, tab, flags) => {
    const demo = await demoOf('lines.txt', LINES, flags);
    const page = await open(browser(), demo.url);
    const messages = () => texts(page, '#wire .message .heading');
    await page.click(`#tab-${tab}`);
    await ask(page, tab, 1);
    await shows(page, '#last', 'record 1');
    const alone = await messages();

    pause(demo.helper);
    await ask(page, tab, 2);
    await shows(page, `#${tab} .status button`, 'Cancel');
    await ask(page, tab, 3);
    await shows(page, `#${tab} .status button`, 'Cancel');
    resume(demo.helper);
    await shows(page, '#last', 'record 3');
    expect(await messages()).toEqual(alone);
    expect(await page.textContent('#wire')).not.toMatch(/Also [^.]*\([^)]*\b(data|error)\b/);
  });

  test('show no earlier messages after a failure, and say to reload after a restart', async () => {
    const demo = await demoOf('lines.txt', LINES, ['--replica']);
    const page = await open(browser(), demo.url);
    await ask(page, 'search', 1);
    await shows(page, '#last', 'record 1');
    await demo.stop();
    await ask(page, 'search', 2);
    await shows(page, '#search [role=alert]', 'Neither server can be reached');
    expect.soft(await texts(page, '#last, #wire .message')).toEqual(['']);

    await demoOf('lines.txt', LINES, ['--replica', '--port', new URL(demo.url).port]);
    await ask(page, 'search', 3);
    await shows(page, '#search .status', 'Could not finish the request for record 3');
    expect(await page.textContent('#search [role=alert]')).toMatch(/^The demo has restarted.Reload this page/);
  });

  test('recover from an expired session, and explain a busy server and each dead one', async () => {
    const demo = await demoOf('lines.txt', LINES, ['--session-idle', '500ms']);
    const page = await open(browser(), demo.url);
    // The session has expired once a lookup says that it waited for a new one.
    let position = 0;
    const lookUpAnother = async () => {
      await ask(page, 'search', ++position);
      await shows(page, '#search pre', `line ${position}.`);
      return page.textContent('#search .status');
    };
    await expect.poll(lookUpAnother, { interval: 1000, timeout: 30_000 }).toContain('a new session');

    const speed = await newPage(browser());
    await speed.goto(`${demo.url}speed.html`);
    await shows(speed, '#replica', 'Start it with --replica');
    const rivals = Array.from({ length: 4 }, () => new WebSocket(`${demo.sender.url}/-/trials?trial=0`));
    await Promise.all(rivals.map((socket) => once(socket, 'message')));
    await speed.click('#run');
    await shows(speed, '[role=alert]', 'The server is busy');

    process.kill(demo.helper.pid, 'SIGKILL');
    await ask(page, 'search', 40);
    await shows(page, '#search [role=alert]', /The helper cannot be reached.*start the demo again/);
    await shows(page, '#search .status', 'Could not finish the request for record 40');
    await page.click('#tab-helix');
    await ask(page, 'helix', 41);
    await shows(page, '#helix [role=alert]', 'The helper cannot be reached');

    expect((await demo.stop()).stderr).toContain('warning: the helper ended (SIGKILL)');
    await ask(page, 'helix', 42);
    await shows(page, '#helix [role=alert]', 'Neither server can be reached');
    await speed.click('#run');
    await shows(speed, '[role=alert]', 'The sender cannot be reached');
  }, 120_000);
});
