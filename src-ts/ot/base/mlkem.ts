// Masny-Rindal on ML-KEM-768, in the form that protocol.ts describes. src-c/mlkem/ot.h does its arithmetic.

import {
  loadKemotKernels,
  MLKEM_OT_COINS_LEN,
  MLKEM_OT_RANDOMNESS_LEN,
  MLKEM_OT_REPLY_LEN,
  MLKEM_OT_REQUEST_LEN,
  MLKEM_OT_STATE_LEN,
} from '../../kernels/generated/kemot.js';
import type { Backend, Kernels } from '../../kernels/kernels.js';
import { wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { KEY_BYTES, type LoadedBaseOt } from './protocol.js';
import type { Slice, Slicer } from './slices.js';

export async function loadMasnyRindalMlKem(
  count: number,
  slicerFor: (kernels: Kernels) => Slicer,
  backend?: Backend,
): Promise<LoadedBaseOt> {
  const kernels = await loadKemotKernels(backend);
  const inSlices = slicerFor(kernels);
  const requestBytes = count * MLKEM_OT_REQUEST_LEN;
  const answerBytes = count * MLKEM_OT_REPLY_LEN;
  return {
    kernels,
    offerBytes: 0,
    requestBytes,
    answerBytes,
    requestNeedsOffer: false,
    sender() {
      const coins = randomBytes(count * MLKEM_OT_COINS_LEN);
      return {
        offer: () => new Uint8Array(),
        *answer(sid, request) {
          const answer = new Uint8Array(answerBytes);
          const keys = new Uint8Array(2 * count * KEY_BYTES);
          const [keys0, keys1] = [keys.subarray(0, count * KEY_BYTES), keys.subarray(count * KEY_BYTES)];
          yield* inSlices(({ of, count, first }) => {
            const status = kernels.mlkemOtReply(
              of(answer),
              of(keys0),
              of(keys1),
              sid,
              of(request),
              of(coins),
              count,
              first,
            );
            if (status >= 0) return;
            const fault = `transfer ${first - 1 - status} of the peer's request holds a coefficient of 3329 or more`;
            throw new OtError('BAD_MESSAGE', fault, 'peer');
          }, keys);
          return { answer, keys };
        },
        wipe: () => wipe(coins),
      };
    },
    receiver(given: Uint8Array) {
      const choices = new Uint8Array(given);
      const choicesOf = ({ first, count }: Slice): Uint8Array =>
        choices.subarray(first / 8, Math.ceil((first + count) / 8));
      const state = new Uint8Array(count * MLKEM_OT_STATE_LEN);
      const request = new Uint8Array(requestBytes);
      return {
        *request(sid) {
          const randomness = randomBytes(count * MLKEM_OT_RANDOMNESS_LEN);
          yield* inSlices((slice) => {
            const { of, count, first } = slice;
            kernels.mlkemOtRequest(of(request), of(state), sid, choicesOf(slice), of(randomness), count, first);
          }, randomness);
          wipe(randomness);
          return request.slice();
        },
        *finish(sid, _offer, answer) {
          const keys = new Uint8Array(count * KEY_BYTES);
          yield* inSlices((slice) => {
            const { of, count, first } = slice;
            kernels.mlkemOtFinish(of(keys), sid, choicesOf(slice), of(state), of(request), of(answer), count, first);
          }, keys);
          return keys;
        },
        wipe: () => wipe(choices, state),
      };
    },
  };
}
