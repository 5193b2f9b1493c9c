// Proxies on loopback, to watch and to damage each of a lookup's three links.
import { once } from 'node:events';
import http from 'node:http';
import WebSocket, { WebSocketServer } from 'ws';
import { decode, encode } from '../../src-ts/lookup/wire.js';
import { closing } from './servers.js';

/**
 * Stands between a receiver and a server. `onFrame(frame, { up, cut, send, reply })` returns the frames to pass on, if not just that
 * one; `up` says that it travels to the server. `frames` records what was given to it.
 */
export async function socketProxy(target, onFrame = () => {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const [frames, urls, closes, cuts] = [[], [], [], []];
  server.on('connection', (near, request) => {
    urls.push(request.url);
    const far = new WebSocket(target + request.url);
    const opened = new Promise((resolve) => far.on('open', resolve));
    const cut = () => {
      near.terminate();
      far.terminate();
    };
    cuts.push(cut);
    for (const [from, to, up] of [
      [near, far, true],
      [far, near, false],
    ]) {
      let queue = opened;
      from.on('message', (data) => {
        const frame = new Uint8Array(data);
        frames.push({ up, frame: frame.slice() });
        queue = queue.then(async () => {
          for (const out of (await onFrame(frame, {
            up,
            cut,
            send: (out) => to.send(out),
            reply: (out) => from.send(out),
          })) ?? [frame])
            to.send(out);
        });
      });
      from.on('error', cut);
      from.on('close', () => {
        closes.push({ up });
        queue.then(() => to.close());
      });
    }
  });
  const close = () => {
    for (const cut of cuts) cut();
    server.close();
  };
  return closing({ url: `ws://127.0.0.1:${server.address().port}`, frames, urls, closes, close });
}

/** The same on unsealed messages: `onMessage(message, context)` may edit one in place, or return those to pass on. */
export async function messageProxy(target, onMessage = () => {}) {
  const proxy = await socketProxy(target, async (frame, context) => {
    const { call, message } = decode(frame, 'peer');
    return (
      (await onMessage(message, { ...context, reply: (out) => context.reply(encode(call, out)) })) ?? [message]
    ).map((out) => encode(call, out));
  });
  const messages = (up) => proxy.frames.filter((f) => f.up === up).map(({ frame }) => decode(frame, 'peer').message);
  return { ...proxy, sent: () => messages(true), received: () => messages(false) };
}

/**
 * Stands between a sender and its helper. It gathers each deck, and `onDeck(deck, request)` writes it on to the helper.
 * `exchanges` records each request with its reply.
 */
export async function deckProxy(target, onDeck = (deck, request) => request.end(deck)) {
  const exchanges = [];
  const server = http.createServer(async (request, response) => {
    const { method, headers, url } = request;
    const body = Buffer.concat(await request.toArray().catch(() => []));
    const exchange = { method, headers, url, body: Buffer.from(body) };
    exchanges.push(exchange);
    const onward = http.request(
      target.replace('ws', 'http') + url,
      { method, headers, agent: false },
      async (reply) => {
        exchange.reply = { status: reply.statusCode, body: Buffer.concat(await reply.toArray()) };
        response.writeHead(reply.statusCode).end(exchange.reply.body);
      },
    );
    onward.on('error', () => response.destroy());
    if (method === 'PUT') onDeck(body, onward);
    else onward.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return closing({ url: `ws://127.0.0.1:${server.address().port}`, exchanges, close });
}
