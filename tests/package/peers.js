// What a job talks to besides the servers of app/serve.js: the other parties of app/channels.js, and a relay.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { OtSender, webSocketChannel } from '../../dist/ot.js';

/** Calls `serve` with each client's channel until the test ends, and returns the URL. */
async function listen(serve, options) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 65_536 });
  server.on('connection', (socket) => {
    serve(webSocketChannel(socket, options), socket).catch((error) => error.code === 'CLOSED' || console.error(error));
  });
  await once(server, 'listening');
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  return `ws://127.0.0.1:${server.address().port}`;
}

/** A job that receives OTs from a sender in this process, what it should give, and when its frames came. */
export async function otExtension(options, count = 1000) {
  const messages = [0, 128].map((offset) => Uint8Array.from({ length: count }, (_, i) => offset + (i % 127)));
  const frameTimes = [];
  const url = await listen(async (channel, socket) => {
    socket.on('message', () => frameTimes.push(performance.now()));
    await (await OtSender.setup(channel, options)).send(...messages, 1);
  });
  return {
    frameTimes,
    job: { name: 'receiveOts', argument: { url, count, options } },
    chosen: Array.from({ length: count }, (_, i) => messages[i % 2][i]),
  };
}

export async function uploadToReader(messages) {
  const url = await listen(async (channel) => {
    for (;;) await channel.receive();
  });
  return { name: 'upload', argument: { url, messages } };
}

export async function uploadToStalledReader(messages) {
  const url = await listen(async () => {}, { maxUnreadBytes: 2 ** 20 });
  return { name: 'upload', argument: { url, messages, patienceMs: 4000 } };
}

/** Stands in front of a server. `forget` drops today's connections without a word, as a router does in a long sleep. */
export async function relayTo(url) {
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(new URL(url).port, '127.0.0.1');
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const forget = () => {
    for (const socket of sockets) socket.unpipe();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return { url: `ws://127.0.0.1:${server.address().port}`, cut, forget };
}
