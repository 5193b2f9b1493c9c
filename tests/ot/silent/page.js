// The browser's party. Each job ends with its peer in server.js revealing what is needed to check it.
import { OT_CHUNK, OtReceiver, webSocketChannel } from 'helix-ot/ot';
import { makeTriples } from './triples.js';

async function join(url, job, count) {
  const channel = webSocketChannel(new WebSocket(url));
  await channel.send(new TextEncoder().encode(JSON.stringify({ job, count })));
  return channel;
}

export async function stream({ url, count }) {
  const channel = await join(url, 'stream', count);
  const receiver = await OtReceiver.setup(channel, { silent: true });
  let last;
  for await (last of receiver.randomStream(count, { out: new Uint8Array(16 * OT_CHUNK) }));
  const choice = (last.choices.at(-1) >> ((last.count - 1) % 8)) & 1;
  const offered = (await channel.receive()).subarray(16 * choice, 16 * choice + 16);
  receiver.close();
  channel.close();
  return { backend: receiver.backend, got: [...last.messages.subarray(-16)], offered: [...offered] };
}

/** How many triples hold, and how many ones there are in each party's shares and in their sums. */
export async function triples({ url, count }) {
  const { link, backend, shares } = await makeTriples(await join(url, 'triples', count), count, 'page', 'server');
  const reveal = link.open('reveal');
  const theirs = { a: await reveal.receive(), b: await reveal.receive(), c: await reveal.receive() };
  const backends = [backend, new TextDecoder().decode(await reveal.receive())];
  link.close();

  const [a, b, c] = ['a', 'b', 'c'].map((name) => shares[name].map((byte, i) => byte ^ theirs[name][i]));
  const ones = (bits) => {
    let total = 0;
    for (let i = 0; i < count; i++) total += (bits[i >> 3] >> (i & 7)) & 1;
    return total;
  };
  const right = ones(c.map((byte, i) => ~(byte ^ (a[i] & b[i]))));
  return { backends, right, ones: [a, b, ...Object.values(shares), ...Object.values(theirs)].map(ones) };
}
