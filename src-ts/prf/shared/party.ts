import type { Channel } from '../../channel/channel.js';
import { PEER_OPTIONS, Peer, type PeerOptions } from '../../channel/peer.js';
import { DM_OUTPUT_LEN, DM_ROWS } from '../../kernels/generated/darkmatter.js';
import type { Backend } from '../../kernels/kernels.js';
import { Handshake } from '../../ot/settings.js';
import { checkBytes, countItems } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { disposable } from '../../util/disposable.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { copyKey, type DarkMatterKey } from '../key.js';
import { Matrix } from '../matrix.js';
import type { Params } from '../params.js';
import { Suite, type SuiteOptions } from '../suite.js';
import { readDeal } from './deal.js';
import type { Online } from './protocol.js';
import { Run } from './run.js';

/** One party's part in one batch of the experimental, semi-honest two-party evaluation. It can be used once. */
export interface SharedBatch extends Disposable, AsyncDisposable {
  /** How many inputs it was dealt for. */
  readonly count: number;
  /**
   * Safe on uniformly random inputs only, and a peer that alters its messages alters the outputs unnoticed.
   * Takes this party's XOR shares of `count` n-bit inputs, and returns its shares mod 3 of the weak PRF's outputs,
   * 22 bytes each. A failure closes the channel.
   * @throws {@link OtError} `UNSUPPORTED` if the parties differ in their parameters, id or deal, `BAD_MESSAGE` for a
   * message of the wrong length, `CLOSED` for a used or closed batch or channel, `BUSY` while another party uses the channel, `VERSION` and `TIMEOUT`.
   */
  weak(channel: Channel, inputs: Uint8Array, options?: PeerOptions): Promise<Uint8Array>;
  /**
   * Wipes a batch that will not be used. Once `weak` has begun it does nothing: that wipes the batch itself, however it
   * ends, and its `signal` stops it.
   */
  close(): void;
}

/** One of two semi-honest parties that hold XOR shares of a key of the experimental weak PRF. */
export interface SharedDarkMatter {
  readonly params: Params;
  readonly backend: Backend;
  /**
   * The offline phase, which uses no key, no input and no channel.
   * @param dealt This party's bytes from `dealShares`, which fix the protocol. They are wiped, since using them twice
   * would leak the inputs.
   */
  prepare(dealt: Uint8Array): SharedBatch;
  /** Adds both parties' shares of a batch, which gives what `DarkMatter.weak` returns. */
  reconstruct(own: Uint8Array, other: Uint8Array): Uint8Array;
}

function batchOf(run: Run, matrix: Matrix, key: Uint8Array, online: Online): SharedBatch {
  const { suite, count } = run;
  let spent = false;
  return disposable<SharedBatch>({
    count,
    async weak(channel, inputs, options) {
      checkOptions('weak', options, PEER_OPTIONS);
      const peer = new Peer(channel, options);
      checkBytes('inputs', inputs, count * suite.bytes);
      options?.signal?.throwIfAborted();
      if (spent)
        throw new OtError('CLOSED', 'a prepared batch serves once only, and this one is used or closed', undefined, {
          retryable: false,
        });
      peer.claim();
      spent = true;
      run.start(peer);
      try {
        return matrix.timesTrits(await online(key, run.copy(inputs)));
      } catch (error) {
        peer.close();
        throw error;
      } finally {
        peer.release();
        run.end();
      }
    },
    close() {
      // Wiping the masks under a run would have it send the key and the inputs unmasked.
      if (!spent) run.end();
      spent = true;
    },
  });
}

/**
 * Experimental, a weak PRF, and semi-honest: whoever chooses about ten inputs and sees their outputs recovers the key.
 * Sets up one party of a two-party evaluation. `key` is its XOR share of the key, and both parties pass the same `id`.
 */
export async function sharedDarkMatter(options: DarkMatterKey & SuiteOptions): Promise<SharedDarkMatter> {
  const { key, id, params } = copyKey('sharedDarkMatter', options, 'backend');
  const suite = await Suite.load({ params, backend: options.backend });
  const matrix = new Matrix(suite, id);

  return {
    params,
    backend: suite.kernels.backend,

    prepare(dealt) {
      const { name, protocol, first, count, tag, body } = readDeal(suite, dealt);
      const settings = { params, protocol: name, count, id, dealt: tag };
      const role = first ? 'sender' : 'receiver';
      const terms = { suite: 'dark-matter/shared', role, leader: 'sender', settings } as const;
      const run = new Run(suite, count, first, new Handshake(suite.kernels, terms, { nonce: tag }));
      const online = protocol.prepare(run, body);
      wipe(dealt);
      return batchOf(run, matrix, key, online);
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
