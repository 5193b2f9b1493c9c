// Additive shares of products, by Gilboa's method. src-c/transfer/product.h has the arithmetic.
import { EXT_MAX_COUNT } from '../../kernels/generated/extension.js';
import { isLongWords, isWords } from '../../util/arguments.js';
import { bytesOf, wipe } from '../../util/bytes.js';
import type { Range } from '../party.js';
import { AFTER_WINDOW, type Batched, type Span } from '../pipeline.js';
import type { Call, Endpoint } from './endpoint.js';

export type Factors = Uint32Array | BigUint64Array;

/** Either role's side. The receiver's choices are the bits of its factors, so OT i belongs to byte i / 8 of them. */
export async function multiply<A extends Factors>(end: Endpoint, given: A): Promise<A> {
  const wide = Number(isLongWords(given));
  if (!wide && !isWords(given)) throw new TypeError('factors must be a Uint32Array or a BigUint64Array');
  if (given.length > EXT_MAX_COUNT) throw new RangeError(`factors must hold at most ${EXT_MAX_COUNT} numbers`);
  const { role, session, kernels } = end.party;
  const result = new (wide ? BigUint64Array : Uint32Array)(given.length) as A;
  const [factors, shares] = [bytesOf(given).slice(), bytesOf(result)];
  const bits = wide ? 64 : 32;
  const part = (words: Uint8Array, { first, count }: Range): Uint8Array =>
    words.subarray(first / 8, (first + count) / 8);

  async function* finish(pads: Uint8Array[], span: Span): Batched<void> {
    const [own, out, count] = [part(factors, span), part(shares, span), span.count / bits];
    const length = (count * bits * (bits + 1)) / 16;
    if (role === 'sender') {
      session.post(length, (corrections) => kernels.productOffer(out, corrections, own, pads[0], pads[1], wide, count));
    } else {
      yield AFTER_WINDOW;
      kernels.productAccept(out, await session.receive(length), own, pads[0], wide, count);
    }
  }

  const choices = role === 'receiver' ? factors : undefined;
  const call: Call = { kind: 'product', count: 8 * factors.length, answer: { runs: 1, length: bits / 8 }, choices };
  await end.callWithKeys(call, [shares], finish).finally(() => wipe(factors));
  return result;
}
