// The other end of remote-sender.js. It runs in Node and in browsers.
import { OtReceiver, webSocketChannel } from 'helix-ot/ot';
import { race, tick } from '../../bench/measure.js';

async function join(channel, { backend, ...options }, count) {
  await channel.send(new TextEncoder().encode(JSON.stringify({ options, count })));
  return OtReceiver.setup(channel, { ...options, backend });
}

/** Milliseconds for `count` OTs, until both parties have all their outputs, and for a tick. */
export async function timeRuns(channel, options, count) {
  const receiver = await join(channel, options, count);
  const out = new Uint8Array(16 * count);
  async function run() {
    await channel.send(new Uint8Array());
    await receiver.random(count, { out });
    await channel.receive();
  }
  const best = await race({ run, tick: await tick() }, { rounds: 5, sampleMs: 60 });
  receiver.close();
  channel.close();
  return best;
}

export async function timeInPage({ url, settings, count }) {
  const times = [];
  for (const options of settings) times.push(await timeRuns(webSocketChannel(new WebSocket(url)), options, count));
  return times;
}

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
