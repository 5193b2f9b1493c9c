// Stands in for Ferret's parameters where a test runs many rounds. They are far too small to be secure:
//   vi.mock('../../../src-ts/ot/silent/sets.js', async (real) => ({ ...(await real()), ...(await import('./small-sets.js')) }));
export const STEP_LEAVES = 128;

export const setOf = (round) =>
  round === 0 ? { secretBits: 5, trees: 24, depth: 4 } : { secretBits: 6, trees: 24, depth: 5 };

/** How many OTs each round gives to calls. */
export const [FIRST_ROUND, LATER_ROUND] = [72, 456];
