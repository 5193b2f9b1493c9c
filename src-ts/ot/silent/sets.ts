// Ferret's parameters. The security of LPN rests on them, so they are not options. Each has the secret of one of
// emp-ot's sets, and twice its rate of noise. docs/spec/silent.md estimates their strength.
import { SILENT_CHECK_COTS } from '../../kernels/generated/silent.js';

export interface ParameterSet {
  /** The secret has 2^secretBits COTs. */
  secretBits: number;
  trees: number;
  depth: number;
}

/** It needs the fewest COTs to start, and each of those costs the receiver 16 / k bytes. */
const FIRST: ParameterSet = { secretBits: 16, trees: 1700, depth: 9 };
/** It sends a third as much for each output. A larger set sends less again, but its secret outgrows the caches. */
const LATER: ParameterSet = { secretBits: 18, trees: 2340, depth: 11 };

/** The kernels take this many leaves at a time. In both sets a step is whole trees, and a round is whole steps. */
export const STEP_LEAVES = 10_240;

export const setOf = (round: number): ParameterSet => (round === 0 ? FIRST : LATER);

/** How many COTs a round makes. */
export const madeBy = ({ trees, depth }: ParameterSet): number => trees << depth;

/** How many COTs a round spends: on its secret, on its trees, and on its check. */
export const spentBy = ({ secretBits, trees, depth }: ParameterSet): number =>
  2 ** secretBits + trees * depth + SILENT_CHECK_COTS;
