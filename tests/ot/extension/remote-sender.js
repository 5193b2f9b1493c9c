// A sender of random OTs in a process of its own, over TCP and WebSocket. A client first sends { options, count }, and
// then a message for each run. The sender answers each run with a SHA-256 of the messages that `choices` picks, if the
// client sent any, and otherwise with nothing.
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { WebSocketServer } from 'ws';

export async function startRemoteSender() {
  const child = fork(fileURLToPath(import.meta.url), { execArgv: [] });
  const [ports] = await once(child, 'message');
  return { ...ports, stop: () => child.kill() };
}

async function serve(OtSender, channel) {
  const { options, count } = JSON.parse(new TextDecoder().decode(await channel.receive()));
  const sender = await OtSender.setup(channel, options);
  const out = { m0: new Uint8Array(16 * count), m1: new Uint8Array(16 * count) };
  for (;;) {
    const choices = await channel.receive();
    await sender.random(count, { out });
    const hash = createHash('sha256');
    for (let i = 0; i < count && choices.length > 0; i++) {
      hash.update(((choices[i >> 3] >> (i & 7)) & 1 ? out.m1 : out.m0).subarray(16 * i, 16 * i + 16));
    }
    await channel.send(choices.length > 0 ? hash.digest() : new Uint8Array());
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { OtSender, streamChannel, webSocketChannel } = await import('helix-ot/ot');
  const accept = (channel) =>
    serve(OtSender, channel).catch((error) => error.code === 'CLOSED' || console.error(error));
  const tcp = createServer((socket) => accept(streamChannel(socket))).listen(0, '127.0.0.1');
  const web = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  web.on('connection', (socket) => accept(webSocketChannel(socket)));
  await Promise.all([once(tcp, 'listening'), once(web, 'listening')]);
  process.on('disconnect', () => process.exit());
  process.send({ port: tcp.address().port, url: `ws://127.0.0.1:${web.address().port}` });
}
