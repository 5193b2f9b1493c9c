// The runs that the speed page may ask the server for. The page imports this file, and names a trial by its position,
// so it cannot choose a size.
//
// The server is the OT sender. It says that it is ready with an empty message, and then in each round:
//   1. The two run `count` random OTs.
//   2. The page gives its choices away, which only a test would do.
//   3. The server answers with the SHA-256 of the messages chosen, and then of those not chosen.
import type { BaseProtocol, ExtensionOptions } from '../../ot/index.js';

export type Trial = { label: string; note: string; count: number } & (
  | { base: BaseProtocol }
  | { extension: ExtensionOptions }
);

export const SERVICE = 'trials';
export const ROUNDS = 3;

const base = (label: string, note: string, base: BaseProtocol): Trial => ({ label, note, count: 128, base });

function extension(label: string, k: ExtensionOptions['k'], security: 'malicious' | 'semi-honest'): Trial {
  return { label, note: `k = ${k}, ${security}`, count: 2 ** 20, extension: { k, security } };
}

export const TRIALS: Trial[] = [
  base('Masny-Rindal', 'malicious', 'masny-rindal'),
  base('Masny-Rindal, ML-KEM', 'malicious, post-quantum', 'masny-rindal-mlkem'),
  base('Chou-Orlandi', 'semi-honest', 'chou-orlandi'),
  base('Naor-Pinkas', 'privacy only', 'naor-pinkas'),
  extension('IKNP', 1, 'semi-honest'),
  extension('KOS', 1, 'malicious'),
  extension('SoftSpoken', 2, 'semi-honest'),
  extension('SoftSpoken', 2, 'malicious'),
  extension('SoftSpoken', 4, 'malicious'),
  extension('SoftSpoken', 8, 'malicious'),
];
