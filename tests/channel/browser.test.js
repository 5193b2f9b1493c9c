import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { BROWSERS, inBrowser } from '../support/browser.js';
import { lacks } from '../support/requires.js';

/** Joins the first two WebSockets that connect, frame by frame, and returns its URL. */
async function relay() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 65_536 });
  onTestFinished(() => server.close());
  server.on('connection', (socket) => {
    socket.pause();
    const ends = [...server.clients];
    if (ends.length < 2) return;
    for (const [from, to] of [ends, ends.toReversed()]) {
      from.on('message', (frame) => to.send(frame)).on('close', () => to.close());
      from.resume();
    }
  });
  await once(server, 'listening');
  return `ws://127.0.0.1:${server.address().port}`;
}

test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))(
  "Chromium's transports carry a base OT, messages of any size and a goodbye",
  async () => {
    const outcomes = await inBrowser('chromium', new URL('browser.page.js', import.meta.url), {
      argument: await relay(),
    });
    const expected = { transferred: true, arrived: Array(5).fill(true), afterClose: 'CLOSED' };
    expect(outcomes).toEqual({ MessagePort: expected, RTCDataChannel: expected, WebSocket: expected });
  },
);
