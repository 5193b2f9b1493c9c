import { once } from 'node:events';
import { baseReceive, baseSend, webSocketChannel } from 'helix-ot/ot';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { BACKENDS } from '../../support/backends.js';
import { BROWSERS, inBrowser } from '../../support/browser.js';
import { lacks } from '../../support/requires.js';
import { PROTOCOLS, packed, picked, someChoices } from './support.js';

const backend = BACKENDS.find((name) => name === 'x86' || name === 'portable');
const choices = someChoices(128);

async function playNatively(server) {
  const [socket] = await once(server, 'connection');
  const channel = webSocketChannel(socket);
  const results = [];
  for (const protocol of PROTOCOLS) {
    const { all } = await baseSend(channel, choices.length, { protocol, backend });
    results.push({ all, received: await baseReceive(channel, packed(choices), choices.length, { protocol, backend }) });
  }
  return results;
}

test.skipIf(lacks(BROWSERS.chromium, 'Chromium') || lacks(backend, 'a native back end'))(
  'each protocol runs in both roles between Chromium and a native peer, over a WebSocket',
  async () => {
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 65_536 });
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const argument = { url: `ws://127.0.0.1:${server.address().port}`, protocols: PROTOCOLS, choices };
    const [native, page] = await Promise.all([
      playNatively(server),
      inBrowser('chromium', new URL('browser.page.js', import.meta.url), { argument }),
    ]);
    for (const i of PROTOCOLS.keys()) {
      const offeredByPage = page[i].all.map((run) => Uint8Array.from(run));
      expect(Uint8Array.from(page[i].received)).toEqual(picked(native[i].all, choices));
      expect(native[i].received).toEqual(picked(offeredByPage, choices));
    }
  },
);
