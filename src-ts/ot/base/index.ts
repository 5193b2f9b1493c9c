import type { Channel } from '../../channel/channel.js';
import { PEER_OPTIONS, Peer, type PeerOptions } from '../../channel/peer.js';
import { isWords } from '../../util/arguments.js';
import { concat, wipe } from '../../util/bytes.js';
import { copyOptions, Handshake, type Role } from '../settings.js';
import { loadBaseOt } from './load.js';
import {
  type BaseOptions,
  type BaseReceiveOptions,
  type BaseSendOptions,
  type Batch,
  checkNames,
  checkReceive,
  checkSend,
} from './options.js';
import { type BaseParty, Party } from './party.js';
import type { LoadedBaseOt } from './protocol.js';
import { type Offered, receiverScript, senderScript } from './scripts.js';

async function prepare(role: Role, batch: Batch, given: BaseOptions): Promise<[LoadedBaseOt, Handshake]> {
  const options = copyOptions(given);
  const ot = await loadBaseOt(batch.protocol, batch.count, options.backend, { n: batch.n });
  // The nonce comes from whichever party needs the session id first.
  const leader = ot.requestNeedsOffer ? 'sender' : 'receiver';
  const settings = { ...batch, chosen: Number(batch.chosen) };
  return [ot, new Handshake(ot.kernels, { suite: 'base', role, leader, settings }, options)];
}

async function sender(count: number, options: BaseSendOptions): Promise<Party<Offered>> {
  const batch = checkSend(count, options);
  const messages = concat(options.messages ?? []);
  try {
    const [ot, handshake] = await prepare('sender', batch, options);
    return new Party(handshake, senderScript(ot, batch, handshake, messages));
  } catch (error) {
    wipe(messages);
    throw error;
  }
}

async function receiver(
  choices: Uint8Array | Uint32Array,
  count: number,
  options: BaseReceiveOptions,
): Promise<Party<Uint8Array>> {
  const batch = checkReceive(choices, count, options);
  // Copied before the first await, so that the caller may reuse its array at once.
  const copy = isWords(choices) ? choices.slice() : new Uint8Array(choices);
  try {
    const [ot, handshake] = await prepare('receiver', batch, options);
    return new Party(handshake, receiverScript(ot, batch, handshake, copy));
  } finally {
    wipe(copy);
  }
}

async function run<T>(channel: Channel, options: BaseOptions, start: () => Promise<Party<T>>): Promise<T> {
  const peer = new Peer(channel, options);
  peer.claim();
  try {
    return await (await start()).run(peer);
  } finally {
    peer.release();
  }
}

/**
 * Offers `count` transfers, and returns the messages offered: random ones, unless `options.messages` gives them.
 * The channel stays open for whatever follows, unless the run fails.
 * @throws {@link OtError} if the peer is silent, has other settings or sends a bad message.
 * @example
 * const { m0, m1 } = await baseSend(channel, 128);
 */
export async function baseSend(channel: Channel, count: number, options: BaseSendOptions = {}): Promise<Offered> {
  checkNames('baseSend', options, `messages ${PEER_OPTIONS}`);
  return run(channel, options, () => sender(count, options));
}

/**
 * Returns the chosen message of each of `count` transfers. The channel stays open, unless the run fails.
 * @param choices A bit for each transfer, lowest first; or for Chou-Orlandi, a `Uint32Array` of numbers below `n`.
 * @throws {@link OtError} if the peer is silent, has other settings or sends a bad message.
 * @example
 * const messages = await baseReceive(channel, crypto.getRandomValues(new Uint8Array(16)), 128);
 */
export async function baseReceive(
  channel: Channel,
  choices: Uint8Array | Uint32Array,
  count: number,
  options: BaseReceiveOptions = {},
): Promise<Uint8Array> {
  checkNames('baseReceive', options, PEER_OPTIONS);
  return run(channel, options, () => receiver(choices, count, options));
}

/** {@link baseSend} with no channel: the application carries the messages, and sets any timeout. */
export async function startBaseSend(
  count: number,
  options: Omit<BaseSendOptions, keyof PeerOptions> = {},
): Promise<BaseParty<Offered>> {
  checkNames('startBaseSend', options, 'messages');
  return sender(count, options);
}

/** {@link baseReceive} with no channel: the application carries the messages, and sets any timeout. */
export async function startBaseReceive(
  choices: Uint8Array | Uint32Array,
  count: number,
  options: Omit<BaseReceiveOptions, keyof PeerOptions> = {},
): Promise<BaseParty<Uint8Array>> {
  checkNames('startBaseReceive', options);
  return receiver(choices, count, options);
}
