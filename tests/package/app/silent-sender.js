// Streams silent random OTs to each WebSocket, as many as its path says, and then reveals the last one's two messages.
import { OtSender, webSocketChannel } from 'helix-ot/ot';
import { WebSocketServer } from 'ws';

const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
server.on('listening', () => console.log(`ws://127.0.0.1:${server.address().port}`));
server.on('connection', async (socket, { url }) => {
  const channel = webSocketChannel(socket);
  const sender = await OtSender.setup(channel, { silent: true });
  let last;
  for await (last of sender.randomStream(Number(url.slice(1))));
  await channel.send(Buffer.concat([last.m0.subarray(-16), last.m1.subarray(-16)]));
  sender.close();
});
