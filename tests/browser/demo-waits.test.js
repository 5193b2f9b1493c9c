import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { demoOf } from '../cli/demo-process.js';
import { ask, LINES, noChromium, open, sharedBrowser } from './demo-page.js';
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
    await ask(page, 'helix', 4);
    await shows(page, '#helix .notice', 'took the place of the request for record 3');
    resume(demo.sender);
    await shows(page, '#helix .result', 'Record 4 line 4.');
    await page.getByRole('button', { name: 'Pick another' }).click();
    expect(await page.textContent('#helix .result')).toBe('');
  }, 120_000);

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
