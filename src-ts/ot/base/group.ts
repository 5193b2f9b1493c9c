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

const COMMITMENT_BYTES = 32;
const BLINDING_BYTES = 32;
/** A commitment names the role of whoever made it. */
const SENDER = 0;

function checkPoints(status: number, message: 'offer' | 'request', keys?: Uint8Array): void {
  if (status >= 0) return;
  wipe(keys);
  throw new OtError('BAD_MESSAGE', `point ${-1 - status} of the peer's ${message} is invalid or the identity`, 'peer');
}

/** A sender whose offer is one point and whose answer is empty. */
function answerlessSender(
  kernels: BaseotKernels,
  keyCount: number,
  derive: (keys: Uint8Array, sid: Uint8Array, offer: Uint8Array, request: Uint8Array, secret: Uint8Array) => number,
): SenderMoves {
  const secret = randomBytes(SECRET_BYTES);
  const offer = new Uint8Array(POINT_BYTES);
  kernels.baseotOffer(offer, secret);
  return {
    offer: () => offer.slice(),
    answer(sid, request) {
      const keys = new Uint8Array(keyCount * KEY_BYTES);
      checkPoints(derive(keys, sid, offer, request, secret), 'request', keys);
      return { answer: new Uint8Array(), keys };
    },
    wipe: () => wipe(secret),
  };
}

interface ReceiverState {
  secret: Uint8Array;
  choices: Uint32Array;
  request: Uint8Array;
}

/** What sets one protocol's receiver apart. Both steps return a kernel's status, which is negative for a bad offer. */
interface ReceiverSteps {
  request(state: ReceiverState, sid: Uint8Array, offer: Uint8Array): number;
  derive(keys: Uint8Array, state: ReceiverState, sid: Uint8Array, offer: Uint8Array, answer: Uint8Array): number;
}

function receiverOf(
  kernels: BaseotKernels,
  count: number,
  requestBytes: number,
  steps: ReceiverSteps,
): BaseOt['receiver'] {
  return (choices): ReceiverMoves => {
    const state = {
      choices: choiceWords(kernels, choices, count),
      secret: randomBytes(count * SECRET_BYTES),
      request: new Uint8Array(requestBytes),
    };
    return {
      request(sid, offer = new Uint8Array()) {
        checkPoints(steps.request(state, sid, offer), 'offer');
        return state.request.slice();
      },
      finish(sid, offer, answer) {
        const keys = new Uint8Array(count * KEY_BYTES);
        checkPoints(steps.derive(keys, state, sid, offer, answer), 'offer');
        return keys;
      },
      wipe: () => wipe(state.secret, state.choices),
    };
  };
}

export function masnyRindal(kernels: BaseotKernels, count: number): BaseOt {
  const requestBytes = count * 2 * POINT_BYTES;
  return {
    offerBytes: POINT_BYTES,
    requestBytes,
    answerBytes: 0,
    requestNeedsOffer: false,
    sender: () => answerlessSender(kernels, 2 * count, (...arrays) => kernels.masnyRindalSenderKeys(...arrays, count)),
    receiver: receiverOf(kernels, count, requestBytes, {
      request({ request, secret, choices }, sid) {
        const seeds = randomBytes(count * SEED_BYTES);
        kernels.masnyRindalRequest(request, sid, secret, seeds, choices, count);
        wipe(seeds);
        return 0;
      },
      derive: (keys, { request, secret, choices }, sid, offer) =>
        kernels.masnyRindalReceiverKeys(keys, sid, offer, request, secret, choices, count),
    }),
  };
}

export function chouOrlandi(kernels: BaseotKernels, count: number, n: number): BaseOt {
  const requestBytes = count * POINT_BYTES;
  return {
    offerBytes: POINT_BYTES,
    requestBytes,
    answerBytes: 0,
    requestNeedsOffer: true,
    sender: () =>
      answerlessSender(kernels, n * count, (...arrays) => kernels.chouOrlandiSenderKeys(...arrays, n, count)),
    receiver: receiverOf(kernels, count, requestBytes, {
      request: ({ request, secret, choices }, _sid, offer) =>
        kernels.chouOrlandiRequest(request, offer, secret, choices, n, count),
      derive: (keys, { request, secret, choices }, sid, offer) =>
        kernels.chouOrlandiReceiverKeys(keys, sid, offer, request, secret, choices, count),
    }),
  };
}

export function naorPinkas(kernels: BaseotKernels, count: number): BaseOt {
  const pointsBytes = 2 * POINT_BYTES;
  const requestBytes = count * POINT_BYTES;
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
        answer(sid, request) {
          const keys = new Uint8Array(2 * count * KEY_BYTES);
          const status = kernels.naorPinkasSenderKeys(keys, sid, points, request, saltOf(opening), secret, count);
          checkPoints(status, 'request', keys);
          return { answer: opening.slice(), keys };
        },
        wipe: () => wipe(secret, seed, opening),
      };
    },
    receiver: receiverOf(kernels, count, requestBytes, {
      request: ({ request, secret, choices }, _sid, offer) =>
        kernels.naorPinkasRequest(request, offer.subarray(0, pointsBytes), secret, choices, count),
      derive(keys, { request, secret, choices }, sid, offer, opening) {
        if (!equalVartime(commit(sid, opening), offer.subarray(pointsBytes))) {
          throw new OtError('PEER_CHEATED', "the peer's salt does not open its commitment", 'peer');
        }
        const points = offer.subarray(0, pointsBytes);
        return kernels.naorPinkasReceiverKeys(keys, sid, points, request, saltOf(opening), secret, choices, count);
      },
    }),
  };
}
