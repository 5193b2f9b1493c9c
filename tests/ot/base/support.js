// Shared by the base OTs' tests. It also runs in browsers.
import { baseReceive, baseSend, channelPair } from 'helix-ot/ot';

export const GROUP_PROTOCOLS = ['masny-rindal', 'chou-orlandi', 'naor-pinkas'];
export const PROTOCOLS = [...GROUP_PROTOCOLS, 'masny-rindal-mlkem'];

/** Choices below n, with runs of every length and no period that a lane count divides. */
export const someChoices = (count, n = 2) => Array.from({ length: count }, (_, i) => ((i + 1) ** 3 % 65_537) % n);

/** Choices as the library takes them. */
export function packed(choices, n = 2) {
  if (n > 2) return Uint32Array.from(choices);
  const bits = new Uint8Array(Math.ceil(choices.length / 8));
  for (const [i, choice] of choices.entries()) bits[i >> 3] |= choice << (i & 7);
  return bits;
}

/** What a receiver should get from the messages offered. */
export function picked(all, choices, length = 16) {
  const messages = new Uint8Array(choices.length * length);
  for (const [i, choice] of choices.entries()) {
    messages.set(all[choice].subarray(i * length, (i + 1) * length), i * length);
  }
  return messages;
}

/** Starts both of the library's parties, and returns their two promises. */
export function start(choices, { messages, ...options } = {}, [senderEnd, receiverEnd] = channelPair()) {
  return [
    baseSend(senderEnd, choices.length, { ...options, messages }),
    baseReceive(receiverEnd, packed(choices, options.n), choices.length, { ...options, chosen: Boolean(messages) }),
  ];
}

/** A pair of channels that sends whatever `edit(message, role, index)` returns: an array of messages, for each one. */
export function tappedPair(edit) {
  return channelPair().map((end, side) => {
    let index = 0;
    const send = (message) => {
      for (const edited of edit(message.slice(), side === 0 ? 'sender' : 'receiver', index++, end)) end.send(edited);
    };
    return { ...end, send };
  });
}

/** Runs both parties, and returns their results and what each sent. */
export async function record(choices, options) {
  const sent = { sender: [], receiver: [] };
  const channels = tappedPair((message, role) => {
    sent[role].push(message);
    return [message];
  });
  const [offered, received] = await Promise.all(start(choices, options, channels));
  return { offered, received, sent };
}
