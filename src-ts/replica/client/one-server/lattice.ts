// One lookup with one server, below the wire: an encrypted request for a row of each half, and the secret that opens
// its response. docs/spec/one-server.md gives the protocol.
import { LATTICE_COINS_LEN, type LatticeKernels, loadLatticeKernels } from '../../../kernels/generated/lattice.js';
import { loadReceiverKernels } from '../../../kernels/generated/receiver.js';
import type { Backend } from '../../../kernels/kernels.js';
import { wipe } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { pacer } from '../../../util/pace.js';
import { randomBytes } from '../../../util/random.js';
import { Semaphore } from '../../../util/semaphore.js';
import type { Hasher } from '../../../util/xof.js';
import { DEGREE, KEY_BYTES, type RowLayout, rowLayoutOf } from '../../format/rows.js';
import { depthOf, HALVES, type Shape } from '../../format/shape.js';
import { hashEachWith, itemAt } from '../../format/tree-hash.js';
import { Expander } from './expander.js';
import { checkRows, decryptRows, type Opened } from './open.js';

const SEED_BYTES = 32;
const KEYS = [0, 1];

/** All of a request that needs no position, which is nearly all of the work. */
export interface PreparedRequest {
  /**
   * Finishes the request, for a bucket of half 0 and one of half 1.
   * @throws {@link OtError} `CLOSED` the second time: two requests under one secret would show both rows.
   */
  select(positions: Uint32Array): LatticeRequest;
  /** Erases the secrets, unless `select` has passed them on. */
  wipe(): void;
}

export interface LatticeRequest {
  /** What the server gets. Sending these again is safe. */
  readonly bytes: Uint8Array;
  /**
   * Decrypts and checks a response, and erases the secret. Neither the work nor any error depends on what it holds.
   * @param masks Half 0's, and then half 1's.
   * @param body Half 0's, and then half 1's.
   * @param roots The roots of both halves, from a manifest that was hashed to the version.
   * @throws {@link OtError} `BAD_MESSAGE` for a wrong length. `CLOSED` the second time, since each verdict under one
   *   secret could show a bit of it.
   */
  open(masks: Uint8Array, body: Uint8Array, roots: Uint8Array): Promise<Opened>;
  /** Erases the secret, unless `open` has it and will. */
  wipe(): void;
}

/** Secrets that are either taken, once, or erased. */
function singleUse(...secrets: (Uint8Array | Uint32Array)[]): { take(): void; wipe(): void } {
  let held = true;
  return {
    take() {
      if (!held) throw new OtError('CLOSED', 'this request was already used or wiped');
      held = false;
    },
    wipe() {
      if (held) wipe(...secrets);
      held = false;
    },
  };
}

export class Lattice {
  readonly #kernels: LatticeKernels;
  readonly #hasher: Hasher;
  readonly #expander: Expander;
  /** One for all lookups, since many short ones in a row would hold the thread as long as one long one. */
  readonly #pace = pacer();
  /** Lookups work in turn. Side by side, each would take a slice of time before any other task had one. */
  readonly #turns = new Semaphore(1);

  constructor(kernels: LatticeKernels, hasher: Hasher) {
    this.#kernels = kernels;
    this.#hasher = hasher;
    this.#expander = new Expander(hasher);
  }

  /** Both steps at once, for a caller that already has the positions. */
  async request(shape: Shape, positions: Uint32Array): Promise<LatticeRequest> {
    return (await this.prepare(shape)).select(positions);
  }

  /**
   * Starts a request from a fresh seed.
   * @throws {@link OtError} `LIMIT` if the shape has no layout.
   */
  async prepare(shape: Shape, layout: RowLayout = rowLayoutOf(shape)): Promise<PreparedRequest> {
    return this.#turns.run(() => this.#prepare(shape, layout));
  }

  async #prepare(shape: Shape, layout: RowLayout): Promise<PreparedRequest> {
    const { rows, selectorBits, bucketsPerRow } = layout;
    const seed = randomBytes(SEED_BYTES);
    const secret = this.#expander.secret(seed);
    const bytes = new Uint8Array(layout.requestBytes);
    const pads = HALVES.map(() => new Uint32Array(rows));
    const secrets = singleUse(secret, ...pads);
    try {
      for (const key of KEYS) await this.#makeKey(itemAt(bytes, key, KEY_BYTES), key, seed, secret);
      for (const half of HALVES) await this.#makePads(pads[half], half, seed, secret);
    } catch (error) {
      secrets.wipe();
      throw error;
    } finally {
      wipe(seed);
    }
    const select = (positions: Uint32Array): LatticeRequest => {
      secrets.take();
      const selectors = bytes.subarray(KEYS.length * KEY_BYTES);
      for (const half of HALVES) {
        const selector = itemAt(selectors, half, selectors.length / 2);
        const position = positions.subarray(half, half + 1);
        this.#kernels.latticeSelectRow(selector, pads[half], position, depthOf(bucketsPerRow), rows, selectorBits);
      }
      wipe(...pads);
      return { bytes, ...this.#opener(shape, layout, positions.slice(), secret) };
    };
    return { select, wipe: secrets.wipe };
  }

  async #makeKey(out: Uint8Array, key: number, seed: Uint8Array, secret: Uint8Array): Promise<void> {
    await this.#pace();
    const coins = this.#expander.keyCoins(seed, key);
    this.#kernels.latticeMakeKey(out, this.#expander.keyPolynomial(key), secret, coins, key);
    wipe(coins);
  }

  async #makePads(pads: Uint32Array, half: number, seed: Uint8Array, secret: Uint8Array): Promise<void> {
    const coins = this.#expander.rowCoins(seed, half, pads.length);
    for (let first = 0; first < pads.length; first += DEGREE) {
      await this.#pace();
      const some = pads.subarray(first, first + DEGREE);
      const theirCoins = coins.subarray(first * LATTICE_COINS_LEN, (first + DEGREE) * LATTICE_COINS_LEN);
      this.#kernels.latticeMakePads(some, this.#expander.rowPolynomial(half, first), secret, theirCoins, some.length);
    }
    wipe(coins);
  }

  #opener(shape: Shape, layout: RowLayout, positions: Uint32Array, secret: Uint8Array): Omit<LatticeRequest, 'bytes'> {
    const secrets = singleUse(secret, positions);
    const open = async (masks: Uint8Array, body: Uint8Array, roots: Uint8Array): Promise<Opened> => {
      secrets.take();
      try {
        if (masks.length !== layout.maskBytes || body.length !== layout.bodyBytes) {
          throw new OtError('BAD_MESSAGE', "the sender's answer has the wrong length", 'sender');
        }
        return await this.#turns.run(async () => {
          const rows = await decryptRows(this.#kernels, this.#pace, layout, secret, masks, body);
          return checkRows(this.#kernels, hashEachWith(this.#hasher), shape, layout, positions, rows, roots);
        });
      } finally {
        wipe(secret, positions);
      }
    };
    return { open, wipe: secrets.wipe };
  }
}

export const loadLattice = async (backend?: Backend): Promise<Lattice> =>
  new Lattice(...(await Promise.all([loadLatticeKernels(backend), loadReceiverKernels(backend)])));
