// The three protocols over ristretto255, in the form that protocol.ts describes. src-c/baseot/ does their arithmetic.

import {
  type BaseotKernels,
  BASEOT_POINT_LEN as POINT_BYTES,
  BASEOT_SALT_LEN as SALT_BYTES,
  BASEOT_SECRET_LEN as SECRET_BYTES,
  BASEOT_SEED_LEN as SEED_BYTES,
} from '../../kernels/generated/baseot.js';
import { concat, equalVartime, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { xof } from '../../util/xof.js';
import { choiceWords } from './choices.js';
import { type BaseOt, KEY_BYTES, type ReceiverMoves, type SenderMoves } from './protocol.js';
import type { Slice, Slicer, Work } from './slices.js';

const COMMITMENT_BYTES = 32;
const BLINDING_BYTES = 32;
/** A commitment names the role of whoever made it. */
const SENDER = 0;

/** The size of a batch, and what computes it. */
interface Batch {
  kernels: BaseotKernels;
  count: number;
  n: number;
  inSlices: Slicer;
}

/** @param before How many of the message's points come before those that the kernel was given. */
function checkPoints(status: number, message: 'offer' | 'request', before = 0): void {
  if (status >= 0) return;
  const fault = `point ${before - 1 - status} of the peer's ${message} is invalid or the identity`;
  throw new OtError('BAD_MESSAGE', fault, 'peer');
}

/** All the keys for choice 0, then all for choice 1, and so on. `derive` writes a slice's in that same order. */
function* senderKeys(
  { count, n, inSlices }: Batch,
  request: Uint8Array,
  derive: (keys: Uint8Array, request: Uint8Array, slice: Slice) => number,
): Work<Uint8Array> {
  const keys = new Uint8Array(n * count * KEY_BYTES);
  yield* inSlices((slice) => {
    const runBytes = slice.count * KEY_BYTES;
    const runs = new Uint8Array(n * runBytes);
    const status = derive(runs, slice.of(request), slice);
    for (let b = 0; b < n; b++)
      keys.set(runs.subarray(b * runBytes, (b + 1) * runBytes), (b * count + slice.first) * KEY_BYTES);
    wipe(runs);
    checkPoints(status, 'request', (slice.first * request.length) / Math.max(1, count) / POINT_BYTES);
  }, keys);
  return keys;
}

/** The arguments that a sender's kernel for its keys starts with. */
type SenderArrays = [keys: Uint8Array, sid: Uint8Array, offer: Uint8Array, request: Uint8Array, secret: Uint8Array];

/** A sender whose offer is one point and whose answer is empty. */
function answerlessSender(batch: Batch, derive: (arrays: SenderArrays, slice: Slice) => number): SenderMoves {
  const secret = randomBytes(SECRET_BYTES);
  const offer = new Uint8Array(POINT_BYTES);
  batch.kernels.baseotOffer(offer, secret);
  return {
    offer: () => offer.slice(),
    *answer(sid, request) {
      const keys = yield* senderKeys(batch, request, (out, part, slice) =>
        derive([out, sid, offer, part, secret], slice),
      );
      return { answer: new Uint8Array(), keys };
    },
    wipe: () => wipe(secret),
  };
}

/** A slice, with its part of each of the receiver's arrays. */
interface ReceiverSlice extends Slice {
  secret: Uint8Array;
  seeds: Uint8Array;
  choices: Uint32Array;
  request: Uint8Array;
}

/** What sets one protocol's receiver apart. Both steps return a kernel's status, which is negative for a bad offer. */
interface ReceiverSteps {
  /** The random bytes that a request needs for each transfer, besides its secret. */
  seedBytes?: number;
  request(slice: ReceiverSlice, sid: Uint8Array, offer: Uint8Array): number;
  derive(keys: Uint8Array, slice: ReceiverSlice, sid: Uint8Array, offer: Uint8Array, answer: Uint8Array): number;
}

function receiverOf(
  { kernels, count, inSlices }: Batch,
  requestBytes: number,
  steps: ReceiverSteps,
): BaseOt['receiver'] {
  return (given): ReceiverMoves => {
    const choices = choiceWords(kernels, given, count);
    const secret = randomBytes(count * SECRET_BYTES);
    const request = new Uint8Array(requestBytes);
    const partOf = (slice: Slice, seeds: Uint8Array = new Uint8Array()): ReceiverSlice => {
      const { of } = slice;
      return { ...slice, secret: of(secret), seeds: of(seeds), choices: of(choices), request: of(request) };
    };
    return {
      *request(sid, offer = new Uint8Array()) {
        const seeds = steps.seedBytes ? randomBytes(count * steps.seedBytes) : undefined;
        yield* inSlices((slice) => checkPoints(steps.request(partOf(slice, seeds), sid, offer), 'offer'), seeds);
        wipe(seeds);
        return request.slice();
      },
      *finish(sid, offer, answer) {
        const keys = new Uint8Array(count * KEY_BYTES);
        yield* inSlices(
          (slice) => checkPoints(steps.derive(slice.of(keys), partOf(slice), sid, offer, answer), 'offer'),
          keys,
        );
        return keys;
      },
      wipe: () => wipe(secret, choices),
    };
  };
}

export function masnyRindal(batch: Batch): BaseOt {
  const { kernels } = batch;
  const requestBytes = batch.count * 2 * POINT_BYTES;
  return {
    offerBytes: POINT_BYTES,
    requestBytes,
    answerBytes: 0,
    requestNeedsOffer: false,
    sender: () =>
      answerlessSender(batch, (arrays, { count, first }) => kernels.masnyRindalSenderKeys(...arrays, count, first)),
    receiver: receiverOf(batch, requestBytes, {
      seedBytes: SEED_BYTES,
      request({ request, secret, seeds, choices, count, first }, sid) {
        kernels.masnyRindalRequest(request, sid, secret, seeds, choices, count, first);
        return 0;
      },
      derive: (keys, { request, secret, choices, count, first }, sid, offer) =>
        kernels.masnyRindalReceiverKeys(keys, sid, offer, request, secret, choices, count, first),
    }),
  };
}

export function chouOrlandi(batch: Batch): BaseOt {
  const { kernels, n } = batch;
  const requestBytes = batch.count * POINT_BYTES;
  return {
    offerBytes: POINT_BYTES,
    requestBytes,
    answerBytes: 0,
    requestNeedsOffer: true,
    sender: () =>
      answerlessSender(batch, (arrays, { count, first }) => kernels.chouOrlandiSenderKeys(...arrays, n, count, first)),
    receiver: receiverOf(batch, requestBytes, {
      request: ({ request, secret, choices, count }, _sid, offer) =>
        kernels.chouOrlandiRequest(request, offer, secret, choices, n, count),
      derive: (keys, { request, secret, choices, count, first }, sid, offer) =>
        kernels.chouOrlandiReceiverKeys(keys, sid, offer, request, secret, choices, count, first),
    }),
  };
}

export function naorPinkas(batch: Batch): BaseOt {
  const { kernels } = batch;
  const pointsBytes = 2 * POINT_BYTES;
  const requestBytes = batch.count * POINT_BYTES;
  const saltOf = (opening: Uint8Array): Uint8Array => opening.subarray(0, SALT_BYTES);
  const commit = (sid: Uint8Array, opening: Uint8Array): Uint8Array =>
    xof(kernels, COMMITMENT_BYTES, 'ot1/com', sid, SENDER, saltOf(opening), opening.subarray(SALT_BYTES));
  return {
    offerBytes: pointsBytes + COMMITMENT_BYTES,
    requestBytes,
    answerBytes: SALT_BYTES + BLINDING_BYTES,
    requestNeedsOffer: true,
    sender() {
      const secret = randomBytes(SECRET_BYTES);
      const seed = randomBytes(SEED_BYTES);
      const opening = randomBytes(SALT_BYTES + BLINDING_BYTES);
      const points = new Uint8Array(pointsBytes);
      kernels.naorPinkasOffer(points, secret, seed);
      return {
        offer: (sid: Uint8Array) => concat([points, commit(sid, opening)]),
        *answer(sid, request) {
          const keys = yield* senderKeys(batch, request, (out, part, { count, first }) =>
            kernels.naorPinkasSenderKeys(out, sid, points, part, saltOf(opening), secret, count, first),
          );
          return { answer: opening.slice(), keys };
        },
        wipe: () => wipe(secret, seed, opening),
      };
    },
    receiver: receiverOf(batch, requestBytes, {
      request: ({ request, secret, choices, count }, _sid, offer) =>
        kernels.naorPinkasRequest(request, offer.subarray(0, pointsBytes), secret, choices, count),
      derive(keys, { request, secret, choices, count, first }, sid, offer, opening) {
        if (!equalVartime(commit(sid, opening), offer.subarray(pointsBytes))) {
          throw new OtError('PEER_CHEATED', "the peer's salt does not open its commitment", 'peer');
        }
        const points = offer.subarray(0, pointsBytes);
        return kernels.naorPinkasReceiverKeys(
          keys,
          sid,
          points,
          request,
          saltOf(opening),
          secret,
          choices,
          count,
          first,
        );
      },
    }),
  };
}
