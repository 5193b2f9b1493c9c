// The native party of the browser tests, in a process of its own. A client first names its job and a count.
import { OtSender } from 'helix-ot/ot';
import { forkServer, serveChannels } from '../../support/channel-server.js';
import { makeTriples } from './triples.js';

export const startServer = () => forkServer(import.meta.url);

const JOBS = {
  /** Streams random OTs, and then reveals the last one's two messages. */
  async stream(channel, count) {
    const sender = await OtSender.setup(channel, { silent: true });
    let last;
    for await (last of sender.randomStream(count));
    await channel.send(Buffer.concat([last.m0.subarray(-16), last.m1.subarray(-16)]));
  },

  /** Makes triples, and then reveals its shares and its back end. */
  async triples(channel, count) {
    const { link, backend, shares } = await makeTriples(channel, count, 'server', 'page');
    const reveal = link.open('reveal');
    for (const message of [shares.a, shares.b, shares.c, Buffer.from(backend)]) await reveal.send(message);
  },
};

await serveChannels(import.meta.url, async (channel) => {
  const { job, count } = JSON.parse(Buffer.from(await channel.receive()));
  await JOBS[job](channel, count);
});
