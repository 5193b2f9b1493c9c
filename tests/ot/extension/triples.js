// Beaver bit triples from random OTs in both directions on one channel. It runs in Node and in browsers.
import { multiplex, OtReceiver, OtSender, webSocketChannel } from 'helix-ot/ot';

/** The lowest bit of each 16-byte message, packed. */
function lowBits(messages) {
  const bits = new Uint8Array(messages.length / 128);
  for (let i = 0; i < 8 * bits.length; i++) bits[i >> 3] |= (messages[16 * i] & 1) << (i & 7);
  return bits;
}

/**
 * One side's XOR shares of a, b and c = a AND b. An OT shares the product of the sender's m0 XOR m1, which is its share of
 * a, and the receiver's choice, which is its share of b.
 */
export async function makeTriples(shared, [sending, receiving], options, count) {
  const [{ m0, m1 }, { choices: b, messages }] = await Promise.all([
    OtSender.setup(shared.open(sending), options).then((sender) => sender.random(count)),
    OtReceiver.setup(shared.open(receiving), options).then((receiver) => receiver.random(count)),
  ]);
  const [zero, one, chosen] = [m0, m1, messages].map(lowBits);
  const a = zero.map((byte, i) => byte ^ one[i]);
  return [a, b, a.map((byte, i) => (byte & b[i]) ^ zero[i] ^ chosen[i])];
}

/** Makes triples with a server, and reveals its shares to it. */
export async function triplesInPage({ url, options, count }) {
  const shared = multiplex(webSocketChannel(new WebSocket(url)));
  const reveal = shared.open('reveal');
  for (const share of await makeTriples(shared, ['up', 'down'], options, count)) await reveal.send(share);
  await reveal.receive();
  shared.close();
  return true;
}
