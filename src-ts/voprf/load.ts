import {
  loadVoprfKernels,
  VOPRF_MAX_LEN,
  VOPRF_MODE_OPRF,
  VOPRF_MODE_POPRF,
  VOPRF_MODE_VOPRF,
  type VoprfKernels,
} from '../kernels/generated/voprf.js';
import { generatorOf } from '../kernels/generator.js';
import type { Backend } from '../kernels/kernels.js';
import { checkBytes, checkOneOf } from '../util/arguments.js';
import { concat, wipe } from '../util/bytes.js';
import { checkOptions } from '../util/options.js';
import { randomBytes } from '../util/random.js';
import { blind } from './blinding.js';
import {
  checkEvaluated,
  countBlinded,
  deriveSecretKey,
  evaluateBlinded,
  evaluateInto,
  randomSecretKey,
  refusalOf,
  type ServerKey,
  serverKeyOf,
} from './evaluation.js';
import { type Inputs, NO_INFO } from './inputs.js';
import { ELEMENT_BYTES, OUTPUT_BYTES, SCALAR_BYTES, UNIFORM_BYTES } from './sizes.js';

/** `oprf` has no proof, `voprf` proves which key was used, and `poprf` also binds a public input, `info`. */
export type VoprfMode = 'oprf' | 'voprf' | 'poprf';

export interface KeyPair {
  secretKey: Uint8Array;
  publicKey: Uint8Array;
}

/** A server's answer to one batch. */
export interface Evaluation {
  /** 32 bytes for each input. */
  evaluated: Uint8Array;
  /** One for the batch, of 64 bytes. Absent in mode `oprf`. */
  proof?: Uint8Array;
}

/** A client's batch, waiting for the server's answer. */
export interface BlindedBatch {
  /** 32 bytes for each input, to send to the server. */
  blinded: Uint8Array;
  /**
   * Returns 64 bytes for each input. It works once, whether or not it succeeds.
   * @throws {@link OtError} `INTEGRITY` for a bad proof, `BAD_MESSAGE` for a malformed evaluation, `CLOSED` on reuse.
   */
  finalize(evaluation: Evaluation): Uint8Array;
}

/** Keys are 32 bytes. An input, `info` and `keyInfo` are at most 65,535 bytes. Only mode `poprf` takes `info`. */
export interface Voprf {
  readonly mode: VoprfMode;
  readonly backend: Backend;
  generateKeyPair(): KeyPair;
  /** The same pair for the same secret 32-byte seed, `keyInfo` and mode. */
  deriveKeyPair(seed: Uint8Array, keyInfo: Uint8Array): KeyPair;
  /** The client's first step, for 1 to 65,536 inputs. It needs the server's `publicKey`, except in mode `oprf`. */
  blind(inputs: readonly Uint8Array[], options?: { publicKey?: Uint8Array; info?: Uint8Array }): BlindedBatch;
  /**
   * The server's step.
   * @throws {@link OtError} `BAD_MESSAGE` unless `blinded` is valid elements, `LIMIT` for more than 65,536.
   */
  blindEvaluate(secretKey: Uint8Array, blinded: Uint8Array, options?: { info?: Uint8Array }): Evaluation;
  /** What `finalize` would give, for a server's own inputs. There may be any number of them. */
  evaluate(secretKey: Uint8Array, inputs: readonly Uint8Array[], options?: { info?: Uint8Array }): Uint8Array;
}

const MODES = { oprf: VOPRF_MODE_OPRF, voprf: VOPRF_MODE_VOPRF, poprf: VOPRF_MODE_POPRF };

/** `blind` keeps its inputs, and WebAssembly needs room for a copy of them all. */
const MAX_BATCH_BYTES = 2 ** 28;

/** `evaluate` takes this many inputs at a time, so that WebAssembly memory stays flat. */
const SLICE_INPUTS = 1024;

function checkField(name: string, value: unknown): asserts value is Uint8Array {
  checkBytes(name, value);
  if (value.length > VOPRF_MAX_LEN)
    throw new RangeError(`${name} must be at most ${VOPRF_MAX_LEN} bytes long, not ${value.length}`);
}

function checkInputs(inputs: readonly Uint8Array[]): void {
  if (!Array.isArray(inputs)) throw new TypeError('inputs must be an array of Uint8Array');
  for (let i = 0; i < inputs.length; i++) checkField(`inputs[${i}]`, inputs[i]);
}

function flatten(inputs: readonly Uint8Array[]): Inputs {
  let end = 0;
  const ends = Uint32Array.from(inputs, ({ length }) => {
    end += length;
    return end;
  });
  if (end > MAX_BATCH_BYTES) throw new RangeError(`a batch's inputs must be at most ${MAX_BATCH_BYTES} bytes in all`);
  return { bytes: concat(inputs), ends };
}

function voprfOf(kernels: VoprfKernels, name: VoprfMode): Voprf {
  const mode = MODES[name];

  // An option that the mode cannot honour is refused, since the caller would be relying on it.
  function infoOf(info?: Uint8Array): Uint8Array {
    if (info === undefined) return NO_INFO;
    if (name !== 'poprf') throw new TypeError(`mode ${name} takes no info: load mode poprf`);
    checkField('info', info);
    return new Uint8Array(info);
  }

  function tweakedKeyOf(publicKey: Uint8Array | undefined, info: Uint8Array): Uint8Array {
    const tweakedKey = new Uint8Array(ELEMENT_BYTES);
    if (name === 'oprf') {
      if (publicKey !== undefined)
        throw new TypeError('mode oprf has no proof to check against a publicKey: load mode voprf');
      return tweakedKey;
    }
    if (publicKey === undefined) throw new TypeError(`mode ${name} needs the server's publicKey`);
    checkBytes('publicKey', publicKey, ELEMENT_BYTES);
    if (kernels.voprfClientKey(tweakedKey, publicKey, info, info.length, generatorOf(kernels), mode) < 0) {
      throw new RangeError('publicKey is not a valid ristretto255 public key');
    }
    return tweakedKey;
  }

  function withKey<T>(key: ServerKey, work: (key: ServerKey) => T): T {
    try {
      return work(key);
    } finally {
      wipe(key.tweakedKey, key.multiplier);
    }
  }

  /** A pair's public key has no tweak, whatever the mode. */
  const pairOf = (secretKey: Uint8Array): KeyPair =>
    withKey(serverKeyOf(kernels, VOPRF_MODE_VOPRF, secretKey, NO_INFO), ({ publicKey }) => ({ secretKey, publicKey }));

  return {
    mode: name,
    backend: kernels.backend,
    generateKeyPair: () => pairOf(randomSecretKey(kernels, mode)),

    deriveKeyPair(seed, keyInfo) {
      checkBytes('seed', seed, SCALAR_BYTES);
      checkField('keyInfo', keyInfo);
      return pairOf(deriveSecretKey(kernels, mode, seed, keyInfo));
    },

    blind(inputs, options = {}) {
      checkOptions('blind', options, 'publicKey info');
      checkInputs(inputs);
      const info = infoOf(options.info);
      const tweakedKey = tweakedKeyOf(options.publicKey, info);
      const { blinded, finalize } = blind(kernels, { mode, tweakedKey, info, party: 'peer' }, flatten(inputs));
      return {
        blinded,
        finalize(evaluation) {
          checkBytes('evaluation.evaluated', evaluation?.evaluated);
          if (evaluation.proof !== undefined) checkBytes('evaluation.proof', evaluation.proof);
          // Another thread could change shared memory between the proof's check and the unblinding.
          return finalize(new Uint8Array(evaluation.evaluated), evaluation.proof);
        },
      };
    },

    blindEvaluate(secretKey, blinded, options = {}) {
      checkOptions('blindEvaluate', options, 'info');
      const ends = Uint32Array.of(countBlinded(blinded));
      return withKey(serverKeyOf(kernels, mode, secretKey, infoOf(options.info)), (key) => {
        const random = randomBytes(UNIFORM_BYTES);
        const { evaluated, proofs, badElements } = evaluateBlinded(kernels, key, blinded, ends, random);
        wipe(random);
        if (badElements !== 0) throw refusalOf(evaluated);
        return name === 'oprf' ? { evaluated } : { evaluated, proof: proofs };
      });
    },

    evaluate(secretKey, inputs, options = {}) {
      checkOptions('evaluate', options, 'info');
      checkInputs(inputs);
      return withKey(serverKeyOf(kernels, mode, secretKey, infoOf(options.info)), (key) => {
        const outputs = new Uint8Array(inputs.length * OUTPUT_BYTES);
        for (let first = 0; first < inputs.length; first += SLICE_INPUTS) {
          const slice = flatten(inputs.slice(first, first + SLICE_INPUTS));
          const status = evaluateInto(kernels, key, slice, outputs, first);
          wipe(slice.bytes);
          checkEvaluated(status);
        }
        return outputs;
      });
    },
  };
}

/**
 * Loads one mode, by default `voprf`, on the fastest back end unless one is named.
 * @throws {@link OtError} `UNSUPPORTED` if that back end is missing.
 */
export async function loadVoprf(options: { mode?: VoprfMode; backend?: Backend } = {}): Promise<Voprf> {
  checkOptions('loadVoprf', options, 'mode backend');
  const { mode = 'voprf', backend } = options;
  checkOneOf<VoprfMode>('mode', mode, ['oprf', 'voprf', 'poprf']);
  return voprfOf(await loadVoprfKernels(backend), mode);
}
