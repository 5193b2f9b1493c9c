// The receiver of the two-party cells, which holds the clock. It reaches sender.js by TCP, or from a page by WebSocket.
import { streamChannel, webSocketChannel } from 'helix-ot/ot';
import { bestRun } from './cell.js';
import { CHANNEL_OPTIONS, prepareRole, receiveJson, sendJson } from './jobs.js';

/** The wide-area link of Masny and Rindal's tables. Its latency is one way. */
export const WAN = { latencyMs: 50, megabits: 100 };

async function dial({ port, url }) {
  if (typeof process === 'undefined') return webSocketChannel(new WebSocket(url), CHANNEL_OPTIONS);
  const { connect } = await import('node:net');
  return streamChannel(connect(port, '127.0.0.1'), CHANNEL_OPTIONS);
}

/** The best run of a job: its `ms` until both parties have finished, and what the `sender` and `receiver` metered. */
export async function timeJob({ kind, count, options, link }, { sender, backend, senderBackend, quick }, runs) {
  const job = { kind, count, options: { ...options, backend }, link };
  if (quick) Object.assign(job, { count: Math.min(count, 8), link: link && { ...link, latencyMs: 1 } });
  const channel = await dial(sender);
  try {
    await sendJson(channel, { ...job, options: { ...options, backend: senderBackend ?? backend } });
    const receive = await prepareRole('receiver', channel, job);
    await receiveJson(channel);
    async function run() {
      const began = performance.now();
      await sendJson(channel, 'go');
      const results = { receiver: await receive(), sender: await receiveJson(channel) };
      return { ...results, ms: performance.now() - began };
    }
    return await bestRun(run, { ...runs, quick });
  } finally {
    channel.close();
  }
}
