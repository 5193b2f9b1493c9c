// The other end of remote-sender.js. It runs in Node and in browsers.
import { OtReceiver, webSocketChannel } from 'helix-ot/ot';
import { race, tick } from '../../bench/measure.js';

async function join(channel, { backend, ...options }, count) {
  await channel.send(new TextEncoder().encode(JSON.stringify({ options, count })));
  return OtReceiver.setup(channel, { ...options, backend });
}

/** Milliseconds for a tick, and with each of the settings, until both parties have all their outputs of `count` OTs. */
export async function timeRuns(open, settings, count) {
  const contestants = { tick: await tick() };
  const channels = [];
  const out = new Uint8Array(16 * count);
  for (const [i, options] of settings.entries()) {
    const channel = open();
    channels.push(channel);
    const receiver = await join(channel, options, count);
    contestants[i] = async () => {
      await channel.send(new Uint8Array());
      await receiver.random(count, { out });
      await channel.receive();
    };
  }
  const best = await race(contestants, { rounds: 7, sampleMs: 150 });
  for (const channel of channels) channel.close();
  return best;
}

export const timeInPage = ({ url, settings, count }) =>
  timeRuns(() => webSocketChannel(new WebSocket(url)), settings, count);

/** Both parties' digests of the chosen messages, and how often the page's timer ran meanwhile. */
export async function checkInPage({ url, options, count }) {
  const channel = webSocketChannel(new WebSocket(url));
  const receiver = await join(channel, options, count);
  const choices = Uint8Array.from({ length: Math.ceil(count / 8) }, (_, i) => (i * i) >> 3);
  await channel.send(choices);
  let timerTurns = 0;
  const timer = setInterval(() => timerTurns++);
  const { messages } = await receiver.random(count, { choices });
  clearInterval(timer);
  const [ours, theirs] = [new Uint8Array(await crypto.subtle.digest('SHA-256', messages)), await channel.receive()];
  channel.close();
  return { backend: receiver.backend, ours: [...ours], theirs: [...theirs], timerTurns };
}
