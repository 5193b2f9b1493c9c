import { once } from 'node:events';
import { multiplex, webSocketChannel } from 'helix-ot/ot';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { BROWSERS, inBrowser } from '../../support/browser.js';
import { lacks } from '../../support/requires.js';
import { startRemoteSender } from './remote-sender.js';
import { expectSame } from './support.js';
import { makeTriples } from './triples.js';

const noChromium = lacks(BROWSERS.chromium, 'Chromium');

test.skipIf(noChromium)('Chromium receives from a native sender, and its page stays alive', async () => {
  const { url, stop } = await startRemoteSender();
  const page = new URL('remote-receiver.js', import.meta.url);
  const argument = { url, options: {}, count: 1_200_001 };
  const { backend, ours, theirs, timerTurns } = await inBrowser('chromium', page, {
    name: 'checkInPage',
    argument,
  }).finally(stop);
  expect([backend, ours.length, ours]).toEqual(['wasm-simd', 32, theirs]);
  expect(timerTurns).toBeGreaterThan(5);
});

test.skipIf(noChromium)('Chromium and a server make a million bit triples, both ways on one WebSocket', async () => {
  const [options, count] = [{ silent: true }, 2 ** 20];
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 65_536 });
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const serving = once(server, 'connection').then(async ([socket]) => {
    const shared = multiplex(webSocketChannel(socket));
    const reveal = shared.open('reveal');
    const joined = [];
    for (const ours of await makeTriples(shared, ['down', 'up'], options, count)) {
      joined.push((await reveal.receive()).map((byte, i) => byte ^ ours[i]));
    }
    await reveal.send(new Uint8Array());
    return joined;
  });
  const argument = { url: `ws://127.0.0.1:${server.address().port}`, options, count };
  const page = inBrowser('chromium', new URL('triples.js', import.meta.url), { name: 'triplesInPage', argument });
  const [[a, b, c]] = await Promise.all([serving, page]);
  expect(c.length).toBe(count / 8);
  expectSame(
    c,
    a.map((byte, i) => byte & b[i]),
  );
  const ones = c.reduce((sum, byte) => sum + byte.toString(2).replaceAll('0', '').length, 0);
  expect(Math.abs(ones - count / 4)).toBeLessThan(4000);
});
