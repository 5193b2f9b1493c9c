// A party in a process of its own, which takes channels over TCP and WebSocket on this machine's loopback.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { streamChannel, webSocketChannel } from 'helix-ot/ot';
import { WebSocketServer } from 'ws';

/** Starts a module that calls `serveChannels`. Resolves with its TCP `port`, its WebSocket `url`, and `stop()`. */
export async function forkServer(moduleUrl) {
  const child = fork(fileURLToPath(moduleUrl), { execArgv: [] });
  const [address] = await once(child, 'message');
  return { ...address, stop: () => child.kill() };
}

/** Calls `serve` with each client's channel, if this process is the one that `forkServer` started for the module. */
export async function serveChannels(moduleUrl, serve, options) {
  if (process.argv[1] !== fileURLToPath(moduleUrl)) return;
  const accept = (channel) =>
    serve(channel).catch((error) => {
      if (error.code !== 'CLOSED') console.error(error);
      channel.close();
    });
  const tcp = createServer((socket) => accept(streamChannel(socket, options))).listen(0, '127.0.0.1');
  const web = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  web.on('connection', (socket) => accept(webSocketChannel(socket, options)));
  await Promise.all([once(tcp, 'listening'), once(web, 'listening')]);
  process.on('disconnect', () => process.exit());
  process.send({ port: tcp.address().port, url: `ws://127.0.0.1:${web.address().port}` });
}
