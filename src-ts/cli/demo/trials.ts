// The runs that the speed page may ask the server for. The page imports this file, and names a trial by its position,
// so it cannot choose a size.
//
// The server is the OT sender. It says that it is ready with an empty message, and then in each round:
//   1. The two run `count` random OTs.
//   2. The page gives its choices away, which only a test would do.
//   3. The server answers with the SHA-256 of the messages chosen, and then of those not chosen.
import type { BaseProtocol, ExtensionOptions } from '../../ot.js';

export type Family = 'base' | 'extension' | 'silent';

export type Trial = { family: Family; label: string; note: string; count: number; rounds: number } & (
  | { base: BaseProtocol }
  | { extension: ExtensionOptions }
);

export const SERVICE = 'trials';
export const ROUNDS = 3;
/** Ferret makes OTs millions at a time. This many rounds use up nearly all of its first four lots. */
const SILENT_ROUNDS = 7;

function base(label: string, base: BaseProtocol, note: string): Trial {
  return { family: 'base', label, note, count: 128, rounds: ROUNDS, base };
}

function extension(label: string, extension: ExtensionOptions, note: string): Trial {
  const [family, rounds] = extension.silent ? (['silent', SILENT_ROUNDS] as const) : (['extension', ROUNDS] as const);
  return { family, label, note, count: 2 ** 20, rounds, extension };
}

export const TRIALS: Trial[] = [
  base('Masny-Rindal', 'masny-rindal', 'The default. Safe even if the other side cheats.'),
  base('Masny-Rindal, ML-KEM', 'masny-rindal-mlkem', 'The same, built to resist quantum computers.'),
  base('Chou-Orlandi', 'chou-orlandi', 'Simpler, and trusts both sides to follow the rules.'),
  base('Naor-Pinkas', 'naor-pinkas', 'The classic. It keeps inputs private, and promises no more.'),
  extension('IKNP', { k: 1, security: 'semi-honest' }, 'The original. It trusts both sides to follow the rules.'),
  extension('KOS', { k: 1, security: 'malicious' }, 'IKNP, with a check that catches a cheat.'),
  extension(
    'SoftSpoken, k = 2, trusting',
    { k: 2, security: 'semi-honest' },
    'Half the traffic of IKNP, with no check.',
  ),
  extension('SoftSpoken, k = 2', { k: 2, security: 'malicious' }, 'The same, with the check for a cheat.'),
  extension(
    'SoftSpoken, k = 4',
    { k: 4, security: 'malicious' },
    'A quarter of the traffic of KOS, for more computing.',
  ),
  extension('SoftSpoken, k = 8', { k: 8, security: 'malicious' }, 'An eighth of its traffic, for far more computing.'),
  extension(
    'Ferret',
    { silent: true, security: 'malicious' },
    'With the check for a cheat. Its costly start is counted.',
  ),
];
