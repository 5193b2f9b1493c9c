// Beaver bit triples from silent OTs in both directions of one channel. It runs in Node and in browsers.
import { multiplex, OtReceiver, OtSender } from 'helix-ot/ot';

/** The lowest bit of each message, packed. */
function lowBits(messages) {
  const bits = new Uint8Array(Math.ceil(messages.length / 128));
  for (let i = 0; i < messages.length / 16; i++) bits[i >> 3] |= (messages[16 * i] & 1) << (i & 7);
  return bits;
}

/** Each party's a, b and c XOR with the other's to bits for which c = a AND b. `link` is free for other messages. */
export async function makeTriples(channel, count, us, them) {
  const link = multiplex(channel);
  const [sender, receiver] = await Promise.all([
    OtSender.setup(link.open(`from ${us}`), { silent: true }),
    OtReceiver.setup(link.open(`from ${them}`), { silent: true }),
  ]);
  const [{ m0, m1 }, { choices: b, messages }] = await Promise.all([sender.random(count), receiver.random(count)]);
  const [u, u1, v] = [m0, m1, messages].map(lowBits);
  const a = u.map((byte, i) => byte ^ u1[i]);
  const c = a.map((byte, i) => (byte & b[i]) ^ u[i] ^ v[i]);
  sender.close();
  receiver.close();
  return { link, backend: receiver.backend, shares: { a, b, c } };
}
