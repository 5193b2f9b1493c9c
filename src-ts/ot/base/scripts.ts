// A base OT run by itself, outside an extension: the order of its messages, and how its keys become the caller's messages.
import { wipe } from '../../util/bytes.js';
import type { Handshake } from '../settings.js';
import { choiceWords, type MessageKernels } from './choices.js';
import type { Batch } from './options.js';
import type { Script, Stage } from './party.js';
import { KEY_BYTES, type LoadedBaseOt } from './protocol.js';
import { atOnce } from './slices.js';

/** The sender's messages for choices 0 and 1, transfer after transfer. */
export interface Pairs {
  m0: Uint8Array;
  m1: Uint8Array;
}

/** What a sender offered. */
export interface Offered extends Pairs {
  /** The messages for each of the n choices, starting with `m0` and `m1`. */
  all: Uint8Array[];
}

/** Masked messages travel in pieces, so that their length is not bound by a channel's limit. */
const PIECE_BYTES = 2 ** 20;

function pieces(bytes: Uint8Array): Uint8Array[] {
  const length = Math.ceil(bytes.length / PIECE_BYTES);
  return Array.from({ length }, (_, i) => bytes.subarray(i * PIECE_BYTES, (i + 1) * PIECE_BYTES));
}

/** Random messages are the keys themselves if they have that length, and otherwise the keys' pads. */
function randomMessages(kernels: MessageKernels, keys: Uint8Array, length: number): Uint8Array {
  if (length === KEY_BYTES) return keys.slice();
  const items = keys.length / KEY_BYTES;
  const messages = new Uint8Array(items * length);
  kernels.baseotMask(messages, keys, length, items);
  return messages;
}

/** `given` holds the caller's messages, choice after choice, and is empty for random ones. The script wipes it. */
export function senderScript(ot: LoadedBaseOt, batch: Batch, handshake: Handshake, given: Uint8Array): Script<Offered> {
  const { count, n, length, chosen } = batch;
  const moves = ot.sender();
  let keys: Uint8Array | undefined;
  let messages = given;
  const answering: Stage = {
    bytes: ot.requestBytes,
    react(request) {
      const outcome = atOnce(moves.answer(handshake.sid, request));
      moves.wipe();
      keys = outcome.keys;
      if (!chosen) {
        messages = randomMessages(ot.kernels, keys, length);
        return [outcome.answer];
      }
      const masked = given.slice();
      ot.kernels.baseotMask(masked, keys, length, n * count);
      return [outcome.answer, ...pieces(masked)];
    },
  };
  return {
    opening: moves.offer(handshake.hasSid ? handshake.sid : undefined),
    stages: ot.requestNeedsOffer ? [{ bytes: 0, react: () => [] }, answering] : [answering],
    result() {
      const all = Array.from({ length: n }, (_, b) => messages.slice(b * count * length, (b + 1) * count * length));
      return { m0: all[0], m1: all[1], all };
    },
    wipe() {
      moves.wipe();
      wipe(keys, messages);
    },
  };
}

export function receiverScript(
  ot: LoadedBaseOt,
  batch: Batch,
  handshake: Handshake,
  given: Uint8Array | Uint32Array,
): Script<Uint8Array> {
  const { count, n, length, chosen } = batch;
  const choices = choiceWords(ot.kernels, given, count);
  if (ot.kernels.baseotCheckChoices(choices, n, count) < 0) {
    wipe(choices);
    throw new RangeError(`every choice must be below n, which is ${n}`);
  }
  const moves = ot.receiver(given);
  const offer = new Uint8Array(ot.offerBytes);
  const masked = new Uint8Array(chosen ? n * count * length : 0);
  let keys: Uint8Array = new Uint8Array();
  const storing = (target: Uint8Array, reply: () => Uint8Array[] = () => []): Stage => ({
    bytes: target.length,
    react(part) {
      target.set(part);
      return reply();
    },
  });
  const finishing: Stage = {
    bytes: ot.answerBytes,
    react(answer) {
      keys = atOnce(moves.finish(handshake.sid, offer, answer));
      moves.wipe();
      return [];
    },
  };
  return {
    opening: ot.requestNeedsOffer ? new Uint8Array() : atOnce(moves.request(handshake.sid)),
    stages: [
      storing(offer, () => (ot.requestNeedsOffer ? [atOnce(moves.request(handshake.sid, offer))] : [])),
      finishing,
      ...pieces(masked).map((piece) => storing(piece)),
    ],
    result() {
      if (!chosen) return randomMessages(ot.kernels, keys, length);
      const messages = new Uint8Array(count * length);
      ot.kernels.baseotSelect(messages, masked, choices, n, length, count);
      ot.kernels.baseotMask(messages, keys, length, count);
      return messages;
    },
    wipe() {
      moves.wipe();
      wipe(keys, choices);
    },
  };
}
