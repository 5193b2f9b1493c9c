// The other parties of the jobs in app/channels.js.
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { OtSender, webSocketChannel } from '../../dist/ot/index.js';

/** Calls `serve` with each client's channel until the test ends, and returns the URL. */
async function listen(serve, options) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 65_536 });
  server.on('connection', (socket) => {
    serve(webSocketChannel(socket, options)).catch((error) => error.code === 'CLOSED' || console.error(error));
  });
  await once(server, 'listening');
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  return `ws://127.0.0.1:${server.address().port}`;
}

/** A job that receives OTs from a sender in this process, and what it should give. */
export async function otExtension(options, count = 1000) {
  const messages = [0, 128].map((offset) => Uint8Array.from({ length: count }, (_, i) => offset + (i % 127)));
  const url = await listen(async (channel) => (await OtSender.setup(channel, options)).send(...messages, 1));
  return {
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
