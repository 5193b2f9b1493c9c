// The strength of Ferret's parameters, by the estimate in docs/spec/silent.md.
import { expect, test } from 'vitest';
import { setOf } from '../../../src-ts/ot/silent/sets.js';

/** emp-ot's sets, which resist the published attacks other than the one estimated here. */
const EMP_SETS = [
  { secretBits: 16, trees: 850, depth: 10 },
  { secretBits: 17, trees: 1170, depth: 11 },
  { secretBits: 18, trees: 1520, depth: 12 },
  { secretBits: 19, trees: 1900, depth: 13 },
];

const outputsOf = ({ trees, depth }) => trees * 2 ** depth;

/** The bits of work to solve the smaller system of those outputs whose ten places all lie in one part of the secret. */
function estimate(set) {
  const secret = 2 ** set.secretBits;
  const part = secret * (secret / outputsOf(set)) ** (1 / 9);
  return (Math.LOG2E * part) / 2 ** set.depth + Math.log2(10 * part ** 2);
}

test("the estimate finds emp-ot's own sets short of 128 bits", () => {
  expect(EMP_SETS.map(estimate).map(Math.round)).toEqual([104, 103, 103, 104]);
});

test.each([0, 1, 2, 1000])('the set of round %i reaches 128 bits, and is no weaker than one of those', (round) => {
  const set = setOf(round);
  expect(estimate(set)).toBeGreaterThanOrEqual(128);
  const noWeakerThan = (theirs) =>
    set.secretBits >= theirs.secretBits && set.depth <= theirs.depth && outputsOf(set) <= outputsOf(theirs);
  expect(EMP_SETS.some(noWeakerThan)).toBe(true);
});
