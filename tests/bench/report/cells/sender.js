// The sender of the two-party cells, in a process of its own. It takes a job, says when it is ready, and then answers
// each message with a run and its result.
import { forkServer, serveChannels } from '../../../support/channel-server.js';
import { CHANNEL_OPTIONS, prepareRole, receiveJson, sendJson } from './jobs.js';

/** Runs `work({ port, url })` while a sender listens there. */
export async function withSender(work) {
  const { stop, ...address } = await forkServer(import.meta.url);
  return work(address).finally(stop);
}

async function serve(channel) {
  const run = await prepareRole('sender', channel, await receiveJson(channel));
  await sendJson(channel, 'ready');
  for (;;) {
    await receiveJson(channel);
    await sendJson(channel, await run());
  }
}

await serveChannels(import.meta.url, serve, CHANNEL_OPTIONS);
