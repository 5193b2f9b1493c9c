// From a caller's options to the protocol that they name.

import { EXT_MAX_BITS, EXT_MAX_ROWS } from '../kernels/generated/extension.js';
import { checkFlag, checkInteger, checkOneOf } from '../util/arguments.js';
import { checkOptions } from '../util/options.js';
import type { Field } from '../util/xof.js';
import { BASE_PROTOCOLS, type BaseProtocol, DEFAULT_PROTOCOL, refuseMisnamedProtocol } from './base/protocol.js';
import { COMMON_OPTIONS, type Options } from './settings.js';
import { bchCode, type Code, repetitionCode, walshHadamardCode } from './softspoken/codes.js';

/** The extensions of Masny and Rindal (ePrint 2019/706), by the names in its first version. */
export type Variant = 'ext-Su' | 'ext-Su+' | 'ext-Su pi' | 'ext-Uu pi';

/** Both sides must pass the same. `signal` and the timeouts hold for every later call too. */
export interface ExtensionOptions extends Options {
  /** `'masny-rindal'` by default. */
  base?: BaseProtocol;
  /** `'malicious'` by default, which takes only the two Masny-Rindal base OTs. */
  security?: 'malicious' | 'semi-honest';
  /** SoftSpoken's k: the receiver sends 16 / k bytes for each OT. 1 is IKNP, or KOS when malicious. 4 by default. */
  k?: 1 | 2 | 4 | 8;
  /** What turns a row into a message. `'tmmo'` by default; `'mmo'` is for semi-honest use only. */
  hash?: 'tmmo' | 'mmo' | 'shake';
  /** A variant is malicious, has k = 1 and fixes its own hash. */
  variant?: Variant;
  /** Ferret. Every call works as before, and `random` and the streams need almost no traffic. Not with a `variant`. */
  silent?: boolean;
}

export interface OneOfNOptions extends Omit<ExtensionOptions, 'k' | 'hash' | 'variant' | 'silent'> {
  /** N is 2^bits, from 1 to 76 bits. The receiver sends 32 bytes for each OT up to 8 bits, and 64 above. */
  bits: number;
  variant?: 'ext-Su+';
}

/** The protocol that a caller's options name. */
export interface Scheme {
  suite: 'extension' | 'extension 1-of-N';
  silent: boolean;
  base: BaseProtocol;
  code: Code;
  /** The width of a COT. */
  rowBytes: number;
  /** The bits from one choice to the next: 1-of-2 packs them, and 1-of-N gives each whole bytes. */
  choiceBits: number;
  logK: number;
  /** Who can influence the base OTs' seeds and choices, in Masny and Rindal's terms. */
  seeds: 'endemic' | 'Su' | 'Uu';
  check: 'none' | 'interactive' | 'fiat-shamir';
  /** `pi` is MMO under a key that does not change within a batch. */
  hash: 'tmmo' | 'mmo' | 'shake' | 'pi';
  /** Whether each batch's hash takes a value that the sender has committed to. */
  coins: boolean;
  /** The most OTs in a batch. */
  batchRows: number;
  /** What the two parties compare as they set up. */
  settings: Record<string, Field>;
}

const VARIANTS: Record<Variant, Pick<Scheme, 'seeds' | 'check' | 'hash' | 'coins'>> = {
  'ext-Su': { seeds: 'Su', check: 'fiat-shamir', hash: 'shake', coins: false },
  'ext-Su+': { seeds: 'Su', check: 'interactive', hash: 'shake', coins: true },
  'ext-Su pi': { seeds: 'Uu', check: 'fiat-shamir', hash: 'pi', coins: false },
  'ext-Uu pi': { seeds: 'Uu', check: 'interactive', hash: 'pi', coins: true },
};

function checkNames(entry: string, options: ExtensionOptions & { protocol?: unknown }, known: string): void {
  refuseMisnamedProtocol(entry, 'protocol', options?.protocol, 'base');
  checkOptions(entry, options, `${known} base security variant silent ${COMMON_OPTIONS}`);
  checkFlag('silent', options?.silent);
}

function resolve(options: ExtensionOptions, code: Code): Scheme {
  const { silent = false } = options;
  const { base = DEFAULT_PROTOCOL, security = 'malicious', variant, k = variant ? 1 : 4, hash = 'tmmo' } = options;
  checkOneOf('base', base, BASE_PROTOCOLS);
  checkOneOf('security', security, ['malicious', 'semi-honest']);
  checkOneOf('k', k, [1, 2, 4, 8]);
  checkOneOf('hash', hash, ['tmmo', 'mmo', 'shake']);
  const malicious = security === 'malicious';
  if (malicious && !base.startsWith('masny-rindal')) {
    throw new RangeError(`the base '${base}' is not secure against a malicious peer: set security to 'semi-honest'`);
  }
  if (malicious && hash === 'mmo') throw new RangeError("the hash 'mmo' needs security to be 'semi-honest'");
  if (variant !== undefined) {
    checkOneOf('variant', variant, Object.keys(VARIANTS));
    if (!malicious || k !== 1 || options.hash !== undefined) {
      throw new RangeError("a variant has security 'malicious', k = 1 and a hash of its own");
    }
    // On ML-KEM the receiver speaks last, and could try seed after seed.
    if (VARIANTS[variant].seeds === 'Uu' && base !== 'masny-rindal') {
      throw new RangeError(`the variant '${variant}' needs the base 'masny-rindal'`);
    }
  }
  const plain = { seeds: 'endemic', check: malicious ? 'interactive' : 'none', hash, coins: false } as const;
  return {
    suite: code.bands === 1 ? 'extension' : 'extension 1-of-N',
    silent,
    base,
    code,
    rowBytes: 16 * code.bands,
    choiceBits: code.bands === 1 ? 1 : 8 * Math.ceil(code.bits / 8),
    logK: Math.log2(k),
    ...(variant ? VARIANTS[variant] : plain),
    // Where a row costs more, a batch has fewer, so that none holds a page's thread for long.
    batchRows: EXT_MAX_ROWS / (code.bands > 1 ? 4 : 1),
    settings: { variant: variant ?? '', security, base, bits: code.bits, k, hash, silent: Number(silent) },
  };
}

/** @param ownOptions The names of the options that only this role takes. */
export function oneOfTwoScheme(entry: string, options: ExtensionOptions, ownOptions = ''): Scheme {
  checkNames(entry, options, `k hash ${ownOptions}`);
  if (options.silent && options.variant !== undefined) throw new TypeError('silent cannot be used with a variant');
  return resolve(options, repetitionCode());
}

export function oneOfNScheme(entry: string, options: OneOfNOptions & { silent?: boolean }): Scheme {
  checkNames(entry, options, 'bits');
  if (options.silent) throw new TypeError('silent is for 1-of-2 only: use OtSender and OtReceiver');
  const { bits, base, security, variant } = options;
  checkInteger('bits', bits, 1, EXT_MAX_BITS);
  if (variant !== undefined) checkOneOf('variant', variant, ['ext-Su+']);
  const code = bits <= 8 ? walshHadamardCode(bits) : bchCode(bits);
  return { ...resolve({ base, security, variant, k: 1 }, code), hash: 'shake' };
}
