// A sender of random OTs in a process of its own, over TCP and WebSocket. A client first sends { options, count }, and
// then a message for each run. The sender answers each run with a SHA-256 of the messages that `choices` picks, if the
// client sent any, and otherwise with nothing.
import { createHash } from 'node:crypto';
import { OtSender } from 'helix-ot/ot';
import { forkServer, serveChannels } from '../../support/channel-server.js';

export const startRemoteSender = () => forkServer(import.meta.url);

async function serve(channel) {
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

await serveChannels(import.meta.url, serve);
