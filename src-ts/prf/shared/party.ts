import { checkBytes, countItems } from '../../arguments.js';
import { wipe } from '../../bytes.js';
import type { Channel } from '../../channel/channel.js';
import { Peer, type PeerOptions } from '../../channel/peer.js';
import { DM_OUTPUT_LEN, DM_ROWS } from '../../kernels/generated/darkmatter.js';
import type { Backend } from '../../kernels/kernels.js';
import { Handshake } from '../../ot/settings.js';
import { copyKey, type DarkMatterKey } from '../key.js';
import { Matrix } from '../matrix.js';
import type { Params } from '../params.js';
import { Suite, type SuiteOptions } from '../suite.js';
import { takeDeal } from './deal.js';

/** One of two semi-honest parties that hold XOR shares of a key of the experimental weak PRF. */
export interface SharedDarkMatter {
  readonly params: Params;
  readonly backend: Backend;
  /**
   * Safe on uniformly random inputs only, and a peer that alters its messages alters the outputs unnoticed.
   * Takes this party's XOR shares of a batch of n-bit inputs, and returns its shares mod 3 of the weak PRF's outputs,
   * 22 bytes each. A failure closes the channel.
   * @param dealt This party's bytes from `dealShares`, which fix the protocol. They are worked in and then wiped, since
   * using them twice would leak the inputs.
   * @throws {@link OtError} `UNSUPPORTED` if the parties differ in their parameters, id or deal, `BAD_MESSAGE` for a
   * message of the wrong length, and `VERSION`, `CLOSED` or `TIMEOUT`.
   */
  weak(channel: Channel, inputs: Uint8Array, dealt: Uint8Array, options?: PeerOptions): Promise<Uint8Array>;
  /** Adds both parties' shares of a batch, which gives what `DarkMatter.weak` returns. */
  reconstruct(own: Uint8Array, other: Uint8Array): Uint8Array;
}

/**
 * Experimental, a weak PRF, and semi-honest: whoever chooses about ten inputs and sees their outputs recovers the key.
 * Sets up one party of a two-party evaluation. `key` is its XOR share of the key, and both parties pass the same `id`.
 */
export async function sharedDarkMatter(options: DarkMatterKey & SuiteOptions): Promise<SharedDarkMatter> {
  const { key, id, params } = copyKey(options);
  const suite = await Suite.load({ params, backend: options.backend });
  const matrix = new Matrix(suite, id);

  return {
    params,
    backend: suite.kernels.backend,

    async weak(channel, inputs, dealt, peerOptions) {
      const peer = new Peer(channel, peerOptions);
      const count = countItems('inputs', inputs, suite.bytes);
      peerOptions?.signal?.throwIfAborted();
      const { name, protocol, first, tag, body } = takeDeal(suite, dealt, count);
      const x = new Uint8Array(inputs);
      const secrets = [body, x];
      const settings = { params, protocol: name, count, id, dealt: tag };
      const role = first ? 'sender' : 'receiver';
      try {
        const terms = { suite: 'dark-matter/shared', role, leader: 'sender', settings } as const;
        const handshake = new Handshake(suite.kernels, terms, { nonce: tag });
        return await protocol.evaluate({
          suite,
          matrix,
          peer,
          first,
          key,
          x,
          dealt: body,
          greet: (message) => handshake.exchange(peer, message, message.length),
          secret(bytes) {
            secrets.push(bytes);
            return bytes;
          },
        });
      } catch (error) {
        peer.close();
        throw error;
      } finally {
        wipe(...secrets);
      }
    },

    reconstruct(own, other) {
      const count = countItems('own', own, DM_OUTPUT_LEN);
      checkBytes('other', other, own.length);
      const y = new Uint8Array(own);
      if (suite.kernels.dmAddTrits(y, other, DM_ROWS, count) >= 0) return y;
      wipe(y);
      throw new RangeError('a share holds malformed trits');
    },
  };
}
