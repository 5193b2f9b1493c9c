// Tuples without a helper, from 2n random oblivious transfers each. The first n multiply the key by the client's r, and
// the rest share the mask f mod 3. src-c/darkmatter/transfer.h has the arithmetic.

import type { Channel } from '../../channel/channel.js';
import type { ExtensionOptions } from '../../ot/scheme.js';
import { OtReceiver } from '../../ot/transfer/receiver.js';
import { OtSender } from '../../ot/transfer/sender.js';
import { concat, wipe } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import { packedBytes } from '../params.js';
import { item, sections } from '../sections.js';
import type { Suite } from '../suite.js';
import type { ClientTuples, SenderTuples } from './tuples.js';
import { check, type OprfCall, partsOf } from './wire.js';

/** Makes tuples with the other end of a call, on one instance of OT extension, which closes with the call. */
export type MakeTuples<T> = (count: number) => Promise<T>;

const OT_BYTES = 16;

/** The link keeps the one deadline, and knows whom to name. */
const otOptions = ({ kernels: { backend } }: Suite, context: Uint8Array): ExtensionOptions => ({
  timeoutMs: Infinity,
  backend,
  context,
  base: 'masny-rindal',
  security: 'malicious',
  k: 4,
});

/** Carries OT extension's messages inside the call. Closing it leaves the call open, for a last message. */
const tunnel = (call: OprfCall): Channel => ({
  send: (bytes) => call.flush({ type: 'transfer', bytes }),
  receive: async () => (await call.next('transfer')).bytes.slice(),
  close() {},
});

/** One tuple's outputs of OT, stretched into n pads of n bits, and then n bytes that each hold a trit mod 3. */
function padsOf(suite: Suite, outputs: Uint8Array, tuple: number): Uint8Array {
  const [forBits, forTrits] = sections(item(outputs, tuple, 2 * suite.bits * OT_BYTES), suite.bits * OT_BYTES);
  const parts = [
    suite.hash(suite.bytes, '/padBits', forBits, suite.bits),
    suite.sift(1, suite.bits, (length) => suite.hash(length, '/padTrit', forTrits, suite.bits)),
  ];
  const pads = concat(parts);
  wipe(...parts);
  return pads;
}

export async function senderMaker(
  call: OprfCall,
  suite: Suite,
  { key, id }: { key: Uint8Array; id: Uint8Array },
): Promise<MakeTuples<SenderTuples>> {
  const { kernels, bits, bytes, blocks } = suite;
  const ot = await OtSender.setup(tunnel(call), otOptions(suite, id));
  call.scope.defer(() => ot.close());
  return async (count) => {
    const { m0, m1 } = await ot.random(2 * bits * count);
    const [d, g] = [randomBytes(count * bytes), new Uint8Array(2 * count * bytes)];
    try {
      for (let i = 0; i < count; i++) {
        call.scope.check(); // The key is wiped once the call has ended.
        const [U, V] = [new Uint8Array(bits * bytes), new Uint8Array(2 * bytes)];
        const [pads0, pads1] = [padsOf(suite, m0, i), padsOf(suite, m1, i)];
        kernels.dmOfferTuple(U, V, item(d, i, bytes), item(g, i, 2 * bytes), key, pads0, pads1, blocks);
        wipe(pads0, pads1);
        await call.flush({ type: 'transfer', bytes: concat([U, suite.pack(V)]) });
      }
      return { d, g };
    } catch (error) {
      wipe(d, g);
      throw error;
    } finally {
      wipe(m0, m1);
    }
  };
}

export async function clientMaker(call: OprfCall, suite: Suite, id: Uint8Array): Promise<MakeTuples<ClientTuples>> {
  const { kernels, bits, bytes, blocks } = suite;
  const ot = await OtReceiver.setup(tunnel(call), otOptions(suite, id));
  call.scope.defer(() => ot.close());
  return async (count) => {
    const { choices, messages } = await ot.random(2 * bits * count);
    const [r, a, g] = [1, 1, 2].map((planes) => new Uint8Array(planes * count * bytes));
    try {
      for (let i = 0; i < count; i++) {
        const offer = await call.next('transfer');
        const [U, V] = partsOf(call, offer, bits * bytes, packedBytes(bits));
        check(call, offer, suite.isWellPacked(V), 'holds malformed trits');
        const [chosen, pads] = [item(choices, i, 2 * bytes), padsOf(suite, messages, i)];
        kernels.dmAcceptTuple(item(a, i, bytes), item(g, i, 2 * bytes), U, suite.unpack(V), chosen, pads, blocks);
        r.set(chosen.subarray(0, bytes), i * bytes);
        wipe(pads);
      }
      return { r, a, g };
    } catch (error) {
      wipe(r, a, g);
      throw error;
    } finally {
      wipe(choices, messages);
    }
  };
}
