// @noble/curves behind the interface of helix-ot/voprf, so that either can play either role.
import { ristretto255, ristretto255_oprf as suite } from '@noble/curves/ed25519.js';
import { bytesToNumberLE, concatBytes, numberToBytesLE } from '@noble/curves/utils.js';

export const { Point } = ristretto255;
export const ORDER = Point.Fn.ORDER;
export const MODES = ['oprf', 'voprf', 'poprf'];

export const split = (flat, size = 32) =>
  Array.from({ length: flat.length / size }, (_, i) => flat.slice(i * size, (i + 1) * size));

/** `random` gives 64 bytes for each scalar, which come out as the same scalar as in helix-ot. */
export function nobleVoprf(mode, random) {
  // noble reduces its bytes modulo the order minus one, and adds one.
  const rng = random && ((length) => numberToBytesLE((bytesToNumberLE(random(64)) % ORDER) - 1n, length));
  const withInfo = (info = new Uint8Array()) => (mode === 'poprf' ? suite.poprf(info) : suite[mode]);
  return {
    deriveKeyPair: withInfo().deriveKeyPair,

    blind(inputs, { publicKey, info } = {}) {
      const steps = withInfo(info);
      const items = inputs.map((input) => ({
        input,
        ...(mode === 'poprf' ? steps.blind(input, publicKey, rng) : steps.blind(input, rng)),
      }));
      function finalize({ evaluated, proof }) {
        const answered = split(evaluated).map((element, i) => ({ ...items[i], evaluated: element }));
        if (mode === 'oprf') return answered.map((item) => steps.finalize(item.input, item.blind, item.evaluated));
        if (mode === 'voprf') return steps.finalizeBatch(answered, publicKey, proof);
        return steps.finalizeBatch(answered, proof, items[0].tweakedKey);
      }
      return {
        blinded: concatBytes(...items.map((item) => item.blinded)),
        finalize: (evaluation) => concatBytes(...finalize(evaluation)),
      };
    },

    blindEvaluate(secretKey, blinded, { info } = {}) {
      const [steps, elements] = [withInfo(info), split(blinded)];
      if (mode === 'oprf') return { evaluated: concatBytes(...elements.map((e) => steps.blindEvaluate(secretKey, e))) };
      const keys =
        mode === 'voprf' ? [secretKey, Point.BASE.multiply(bytesToNumberLE(secretKey)).toBytes()] : [secretKey];
      const { evaluated, proof } = steps.blindEvaluateBatch(...keys, elements, rng);
      return { evaluated: concatBytes(...evaluated), proof };
    },
  };
}
