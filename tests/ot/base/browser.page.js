import { baseReceive, baseSend, webSocketChannel } from 'helix-ot/ot';
import { packed } from './support.js';

/** Plays the receiver and then the sender of each protocol, all on one WebSocket. */
export default async function ({ url, protocols, choices }) {
  const socket = new WebSocket(url);
  const closed = new Promise((resolve) => socket.addEventListener('close', resolve));
  const channel = webSocketChannel(socket);
  const results = [];
  for (const protocol of protocols) {
    const options = { protocol, backend: 'wasm-simd' };
    const received = await baseReceive(channel, packed(choices), choices.length, options);
    const { all } = await baseSend(channel, choices.length, options);
    results.push({ received: [...received], all: all.map((run) => [...run]) });
  }
  channel.close();
  // The browser is killed once this returns, and the last message may not have left it yet.
  await closed;
  return results;
}
