import { channelPair, OneOfNReceiver, OneOfNSender, OtReceiver, OtSender } from 'helix-ot/ot';
import { expect } from 'vitest';

export const bitOf = (bits, i) => (bits[i >> 3] >> (i & 7)) & 1;
export const item = (array, i, length = 16) => array.subarray(i * length, (i + 1) * length);

/** Quicker than `toEqual` on long arrays. */
export const expectSame = (actual, expected) => expect(Buffer.compare(actual, expected)).toBe(0);

/** Message `choiceOf(i)` of each OT. */
export function picked(runs, choiceOf, length = 16) {
  const out = new Uint8Array(runs[0].length);
  for (let i = 0, at = 0; at < out.length; i++) {
    const run = runs[choiceOf(i)];
    for (const end = at + length; at < end; at++) out[at] = run[at];
  }
  return out;
}

export const pickedByBits = ({ m0, m1 }, choices, length) => picked([m0, m1], (i) => bitOf(choices, i), length);

/**
 * Two channels that log what each party sends, and let `tamper(message, entry)` replace it with a list of messages. An
 * entry's `flow` is one more than that of the latest message that its party had read.
 */
export function tappedPair(tamper = () => undefined) {
  const log = [];
  const flows = { sender: [], receiver: [] };
  const ends = channelPair().map((end, side) => {
    const [from, to] = side === 0 ? ['sender', 'receiver'] : ['receiver', 'sender'];
    let heard = 0;
    return {
      send(message) {
        const entry = { from, number: flows[from].length, flow: heard + 1, message };
        log.push(entry);
        flows[from].push(entry.flow);
        for (const sent of tamper(message.slice(), entry) ?? [message]) end.send(sent);
      },
      async receive(signal) {
        const message = await end.receive(signal);
        heard = Math.max(heard, flows[to][this.read++] ?? 0);
        return message;
      },
      read: 0,
      close: end.close,
    };
  });
  return { ends, log };
}

/** Sets up both parties: 1-of-N if there are `bits`. */
export async function parties(options = {}, { tamper, ends: given, sender: more } = {}) {
  const { ends, log } = given ? { ends: given } : tappedPair(tamper);
  const [Sender, Receiver] = options.bits ? [OneOfNSender, OneOfNReceiver] : [OtSender, OtReceiver];
  const [sender, receiver] = await Promise.all([
    Sender.setup(ends[0], { ...options, ...more }),
    Receiver.setup(ends[1], options),
  ]);
  return { sender, receiver, log, ends };
}

export async function expectRandomOts({ sender, receiver }, count) {
  const [pairs, { choices, messages }] = await Promise.all([sender.random(count), receiver.random(count)]);
  expect([pairs.m0.length, pairs.m1.length, choices.length]).toEqual([16 * count, 16 * count, Math.ceil(count / 8)]);
  expectSame(messages, pickedByBits(pairs, choices));
  return { ...pairs, choices };
}

/** How many different blocks the arrays hold. */
export function countDistinct(...arrays) {
  const all = Buffer.concat(arrays);
  const words = new Uint32Array(new Uint8Array(all).buffer);
  // An open hash table of block numbers, from 1. A Set of strings is far slower.
  const table = new Uint32Array(words.length);
  const same = (a, b) => words[a] === words[b] && all.compare(all, 4 * a, 4 * a + 16, 4 * b, 4 * b + 16) === 0;
  let distinct = 0;
  for (let at = 0; at < words.length; at += 4) {
    let slot = words[at] % table.length;
    while (table[slot] && !same(4 * (table[slot] - 1), at)) slot = (slot + 1) % table.length;
    if (!table[slot]) distinct++;
    table[slot] = at / 4 + 1;
  }
  return distinct;
}

/** The error's code, or 'ok'. */
export const outcome = (promise) =>
  promise.then(
    () => 'ok',
    (error) => error.code ?? error,
  );

/** Resolves when a party next waits for a message on this channel. */
export function nextReceive(channel) {
  const { receive } = channel;
  return new Promise((resolve) => {
    channel.receive = (signal) => {
      channel.receive = receive;
      resolve();
      return channel.receive(signal);
    };
  });
}
