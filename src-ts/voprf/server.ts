// Mode `voprf` for a replica's sender and builder. With native kernels the work runs on libuv's threads.

import {
  loadVoprfKernels,
  VOPRF_MODE_VOPRF as MODE,
  VOPRF_SMALL_BATCH,
  type VoprfKernels,
} from '../kernels/generated/voprf.js';
import type { Backend } from '../kernels/kernels.js';
import { inBackground } from '../kernels/node/background.js';
import { countItems } from '../util/arguments.js';
import { concat, wipe } from '../util/bytes.js';
import { nextTask } from '../util/pace.js';
import { randomBytes } from '../util/random.js';
import {
  checkEvaluated,
  countBlinded,
  evaluateBlinded,
  evaluateInto,
  randomSecretKey,
  refusalOf,
  type ServerKernels,
  type ServerKey,
  serverKeyOf,
} from './evaluation.js';
import { HASH_BYTES, inputsOfHashes, NO_INFO } from './inputs.js';
import { ELEMENT_BYTES, OUTPUT_BYTES, PROOF_BYTES, UNIFORM_BYTES } from './sizes.js';

/** The requests that one kernel call answers. More would only make the first of them wait longer. */
const MAX_REQUESTS = 64;

/**
 * The inputs that one kernel call evaluates. It then gives its thread back, to the pool or to the event loop. On
 * `avx512` a small slice is over so soon that waking a thread for it would add a tenth.
 */
const sliceInputsOn = (backend: Backend): number => (backend === 'avx512' ? 4096 : 512);

export interface ProvedEvaluation {
  evaluated: Uint8Array;
  proof: Uint8Array;
}

interface Request {
  blinded: Uint8Array;
  resolve(evaluation: ProvedEvaluation): void;
  reject(reason: unknown): void;
}

export class VoprfKey {
  readonly #kernels: VoprfKernels;
  readonly #worker: ServerKernels<number | Promise<number>>;
  readonly #key: ServerKey;
  readonly #waiting: Request[] = [];
  #answering = false;

  constructor(kernels: VoprfKernels, worker: ServerKernels<number | Promise<number>>, secretKey: Uint8Array) {
    this.#kernels = kernels;
    this.#worker = worker;
    this.#key = serverKeyOf(kernels, MODE, secretKey, NO_INFO);
  }

  /** A copy. It is no plain property, so that logging this object does not show it. */
  get secretKey(): Uint8Array {
    return this.#key.tweakedKey.slice();
  }

  get publicKey(): Uint8Array {
    return this.#key.publicKey.slice();
  }

  /** Gives 64 bytes for each input of 32. A call uses one thread, so make several at once to use more cores. */
  async evaluate(inputs: Uint8Array): Promise<Uint8Array> {
    const outputs = new Uint8Array(countItems('inputs', inputs, HASH_BYTES) * OUTPUT_BYTES);
    const step = sliceInputsOn(this.#kernels.backend);
    for (let first = 0; first * HASH_BYTES < inputs.length; first += step) {
      await nextTask();
      const slice = inputsOfHashes(inputs.subarray(first * HASH_BYTES, (first + step) * HASH_BYTES));
      const status = await evaluateInto(this.#worker, this.#key, slice, outputs, first);
      wipe(slice.bytes);
      checkEvaluated(status);
    }
    return outputs;
  }

  /**
   * Evaluates one receiver's request, with a proof. Small requests that wait together share the kernel's vectors, and a
   * large one runs beside them, so that it holds none up. Leave `blinded` alone until this settles.
   * @throws {@link OtError} `BAD_MESSAGE` for a bad length or element, which fails no other request, or `LIMIT`.
   */
  blindEvaluate(blinded: Uint8Array): Promise<ProvedEvaluation> {
    return new Promise((resolve, reject) => {
      const request = { blinded, resolve, reject };
      if (countBlinded(blinded) > VOPRF_SMALL_BATCH) {
        void this.#answer([request]);
      } else {
        this.#waiting.push(request);
        if (!this.#answering) void this.#answerWaiting();
      }
    });
  }

  async #answerWaiting(): Promise<void> {
    this.#answering = true;
    while (this.#waiting.length > 0) {
      await nextTask(); // The requests that arrive in this turn of the event loop join in.
      const batches = [];
      while (this.#waiting.length > 0) batches.push(this.#answer(this.#waiting.splice(0, MAX_REQUESTS)));
      await Promise.all(batches);
    }
    this.#answering = false;
  }

  /** Settles every request, and never rejects. */
  async #answer(requests: Request[]): Promise<void> {
    const random = randomBytes(requests.length * UNIFORM_BYTES);
    try {
      let count = 0;
      const ends = Uint32Array.from(requests, ({ blinded }) => {
        count += blinded.length / ELEMENT_BYTES;
        return count;
      });
      const blinded = concat(requests.map((request) => request.blinded));
      // A lone element is evaluated in about the time that another thread would take to wake and report back.
      const kernels = count === 1 ? this.#kernels : this.#worker;
      const { evaluated: all, proofs, badElements } = evaluateBlinded(kernels, this.#key, blinded, ends, random);
      const anyBad = (await badElements) !== 0;
      requests.forEach(({ resolve, reject }, i) => {
        const evaluated = all.slice((ends[i - 1] ?? 0) * ELEMENT_BYTES, ends[i] * ELEMENT_BYTES);
        const refusal = anyBad && refusalOf(evaluated);
        if (refusal) reject(refusal);
        else resolve({ evaluated, proof: proofs.slice(i * PROOF_BYTES, (i + 1) * PROOF_BYTES) });
      });
    } catch (error) {
      for (const { reject } of requests) reject(error);
    } finally {
      wipe(random);
    }
  }
}

export interface VoprfServer {
  generateKey(): VoprfKey;
  /** @throws `RangeError` unless it is a `secretKey` that a key could have. */
  importKey(secretKey: Uint8Array): VoprfKey;
}

export async function loadVoprfServer(backend?: Backend): Promise<VoprfServer> {
  const kernels = await loadVoprfKernels(backend);
  const worker = inBackground(kernels) ?? kernels;
  return {
    importKey: (secretKey) => new VoprfKey(kernels, worker, secretKey),
    generateKey() {
      const secretKey = randomSecretKey(kernels, MODE);
      const key = new VoprfKey(kernels, worker, secretKey);
      wipe(secretKey);
      return key;
    },
  };
}
