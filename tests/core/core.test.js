import fc from 'fast-check';
import { loadCore } from 'helix-ot/core';
import { describe, expect, test, vi } from 'vitest';
import { loadCoreKernels } from '../../src-ts/kernels/generated/core.js';
import { xor } from '../support/aes-model.js';
import { BACKENDS } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';

vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));

const random = seeded('core');
const numbersBelow = (count, bound) => new Uint32Array(random(4 * count).buffer).map((word) => word % bound);
const split = (items, size) => range(items.length / size).map((i) => items.slice(i * size, (i + 1) * size));
const flatHex = (lists) => Buffer.concat(lists.flat()).toString('hex');

/** A flat array as a list of transfers, each a list of n messages. */
const transfers = (bytes, n, length) =>
  split(
    range(bytes.length / length, (i) => bytes.subarray(i * length, (i + 1) * length)),
    n,
  );

/** The paper's swap on one tree: the control's highest bit governs the root's two subtrees. */
function swapTree(control, leaves) {
  if (leaves.length === 1) return leaves;
  const half = leaves.length / 2;
  const [left, right] = split(leaves, half).map((subtree) => swapTree(control % half, subtree));
  return control >= half ? [...right, ...left] : [...left, ...right];
}

/** Any other n is an odd number of trees, which take turns at the front. */
function literalTbcs(control, messages) {
  const size = messages.length & -messages.length;
  const trees = split(messages, size).map((tree) => swapTree(control % size, tree));
  for (let turns = Math.floor(control / size); turns > 0; turns--) trees.push(trees.shift());
  return trees.flat();
}

function distinctBelow(t, n) {
  const keys = numbersBelow(n, 2 ** 32);
  return range(n)
    .sort((a, b) => keys[a] - keys[b])
    .slice(0, t);
}

function checkHelix(core, n, length, count) {
  const helix = core.helix({ n, length });
  const [messages, indices] = [misaligned(random(count * n * length)), numbersBelow(count, n)];
  const { pads, kept } = helix.setup(indices);
  const { senderShares, helperShares } = helix.query(indices);
  const response = helix.respond(messages, pads, senderShares);
  const filtered = helix.filter(response, helperShares);

  const atIndices = (bytes) => flatHex(transfers(bytes, n, length).map((list, i) => list[indices[i]]));
  const swapped = transfers(xor(messages, pads), n, length).map((list, i) => literalTbcs(senderShares[i], list));
  expect(hex(kept)).toBe(atIndices(pads));
  if ((n & (n - 1)) === 0) expect(senderShares.map((share, i) => share ^ helperShares[i])).toEqual(indices);
  expect(hex(response)).toBe(flatHex(swapped));
  expect(hex(filtered)).toBe(flatHex(swapped.map((list, i) => literalTbcs(helperShares[i], list)[0])));
  expect(hex(helix.retrieve(filtered, kept))).toBe(atIndices(messages));
}

function checkPriority(core, n, t, length, count) {
  const priority = core.priority({ n, t, length });
  const messages = misaligned(random(count * n * length));
  const priorities = Uint32Array.from(range(count).flatMap(() => distinctBelow(t, n)));
  const { pads, kept } = priority.setup(priorities);
  const { permutations, positions } = priority.query(priorities);
  const response = priority.respond(messages, pads, permutations);
  const filtered = priority.filter(response, positions);

  const [p, v, y] = [split([...priorities], t), split([...permutations], n), split([...positions], t)];
  const at = (bytes, lists) => flatHex(transfers(bytes, n, length).map((list, i) => lists[i].map((j) => list[j])));
  expect(hex(kept)).toBe(at(pads, p));
  expect(v.map((list) => list.toSorted((a, b) => a - b)).join()).toBe(v.map(() => range(n)).join());
  expect(y.map((list, i) => list.map((j) => v[i][j]))).toEqual(p);
  expect(hex(response)).toBe(at(xor(messages, pads), v));
  expect(hex(filtered)).toBe(at(response, y));
  expect(hex(priority.retrieve(filtered, kept))).toBe(at(messages, p));
}

describe.each(BACKENDS)('the core on %s', async (backend) => {
  const core = await loadCore({ backend });
  const lengths = fc.constantFrom(1, 3, 15, 16, 17, 32, 45);
  const runs = { seed: 1, numRuns: 60 };

  test('TBCS swaps subtrees, for every control of every small n', () => {
    const swapped = core.tbcs(Uint8Array.from(range(8)), Uint32Array.of(3), { n: 8, length: 1 });
    expect([...swapped]).toEqual([3, 2, 1, 0, 7, 6, 5, 4]);
    for (const n of [...range(18).slice(1), 24, 32, 1040]) {
      const controls = Uint32Array.from(range(Math.min(n, 32)));
      const messages = random(controls.length * n * 16);
      const expected = transfers(messages, n, 16).map((list, control) => literalTbcs(control, list));
      expect(hex(core.tbcs(messages, controls, { n }))).toBe(flatHex(expected));
    }
  });

  test('each phase of Helix agrees with the literal model', () => {
    const check = (n, length, count) => checkHelix(core, n, length, count);
    fc.assert(fc.property(fc.integer({ min: 1, max: 70 }), lengths, fc.nat(9), check), runs);
    for (const n of [1023, 1024, 1025, 2048, 2049, 6144]) for (const length of [5, 16]) check(n, length, 2);
    check(2, 16, 8193);
    check(70, 4099, 2);
    check(16_387, 16, 1);
  });

  test('each phase of Priority agrees with the literal model', () => {
    const check = (n, t, length, count) => checkPriority(core, n, (t % n) + 1, length, count);
    fc.assert(fc.property(fc.integer({ min: 1, max: 70 }), fc.nat(), lengths, fc.nat(9), check), runs);
    for (const n of [1, 2, 32, 33, 64, 65]) check(n, n - 1, 16, 3);
    check(17_000, 99, 16, 1);
    check(3, 1, 16, 6000);
  });

  test('a message may be 1 MiB long', () => {
    const [length, indices, messages] = [2 ** 20, Uint32Array.of(2), random(3 * 2 ** 20)];
    const helix = core.helix({ n: 3, length });
    const [{ pads, kept }, { senderShares, helperShares }] = [helix.setup(indices), helix.query(indices)];
    const chosen = helix.retrieve(helix.filter(helix.respond(messages, pads, senderShares), helperShares), kept);
    expect(Buffer.compare(chosen, messages.subarray(2 * length))).toBe(0);
  });

  test("results go to the caller's arrays, and Priority's can be retrieved one by one", () => {
    const bytes = (count) => misaligned(random(16 * count));
    const [messages, priorities, priority] = [bytes(5), Uint32Array.of(4, 0), core.priority({ n: 5, t: 2 })];
    const [pads, kept, response, filtered, first] = [5, 2, 5, 2, 1].map(bytes);
    const [permutations, positions] = [numbersBelow(5, 99), numbersBelow(2, 99)];
    expect(priority.setup(priorities, { pads, kept }).pads).toBe(pads);
    expect(priority.query(priorities, { permutations, positions }).positions).toBe(positions);
    expect(priority.respond(messages, pads, permutations, response)).toBe(response);
    expect(priority.filter(response, positions, filtered)).toBe(filtered);
    expect(priority.retrieve(filtered.subarray(0, 16), kept.subarray(0, 16), first)).toBe(first);
    expect(hex(first)).toBe(hex(messages.subarray(64)));

    const [helix, index] = [core.helix({ n: 5 }), Uint32Array.of(1)];
    const shares = { senderShares: Uint32Array.of(99), helperShares: Uint32Array.of(99) };
    helix.setup(index, { pads, kept: kept.subarray(16) });
    helix.query(index, shares);
    helix.respond(messages, pads, shares.senderShares, response);
    helix.filter(response, shares.helperShares, filtered.subarray(16));
    helix.retrieve(filtered.subarray(16), kept.subarray(16), first);
    expect(hex(first)).toBe(hex(messages.subarray(16, 32)));
  });

  test('a share comes only from a word that cannot bias it', async () => {
    const words = Uint32Array.of(0, 1, 2 ** 31, 0, 2 ** 32 - 1);
    expect((await loadCoreKernels(backend)).drawShares(words, 5, 3)).toBe(3);
    expect([...words.subarray(0, 3)]).toEqual([0, 1, 2]);
  });

  test('for a power of two, each share has bits of a random word to itself', async () => {
    const kernels = await loadCoreKernels(backend);
    for (const bits of [1, 2, 5, 16, 17, 31]) {
      for (const count of [0, 1, 31, 32, 33, 200]) {
        const words = new Uint32Array(random(4 * count).slice().buffer);
        const drawn = Math.ceil(count / Math.floor(32 / bits));
        const share = (_, i) => Math.floor(words[i % drawn] / 2 ** (bits * Math.floor(i / drawn))) % 2 ** bits;
        const expected = words.map(share);
        kernels.cutShares(words, count, bits);
        expect(words).toEqual(expected);
      }
    }
  });

  test('bad arguments get errors that name them', () => {
    const [helix, priority] = [core.helix({ n: 4 }), core.priority({ n: 4, t: 2 })];
    const [all, other, one] = [random(64), random(64), random(16)];
    const words = (...numbers) => Uint32Array.from(numbers);
    const cases = [
      [() => core.helix(4), TypeError, /^shape/],
      [() => core.helix({ n: 0 }), RangeError, /^n must/],
      [() => core.helix({ n: 4, length: 2 ** 20 + 1 }), RangeError, /^length/],
      [() => core.priority({ n: 4 }), TypeError, /^t must/],
      [() => core.priority({ n: 4, t: 5 }), RangeError, /^t must/],
      [() => core.helix({ n: 2 ** 28 }).setup(words(0)), RangeError, /4 GiB/],
      [() => core.tbcs(all, words(4), { n: 4 }), RangeError, /^controls .* below n/],
      [() => helix.setup([1]), TypeError, /^indices must be a Uint32Array/],
      [() => helix.setup(words(0, 4)), RangeError, /^indices .* below n/],
      [() => helix.setup(words(0), all), TypeError, /^out must be an object/],
      [() => helix.setup(words(0), { pads: all, kept: all.subarray(48) }), RangeError, /^out.kept must not overlap/],
      [() => helix.query(words(2 ** 32 - 1)), RangeError, /^indices .* below n/],
      [() => helix.query(words(1), { helperShares: words(0, 0) }), RangeError, /^out.helperShares must hold 1/],
      [() => helix.respond(one, other, words(1)), RangeError, /^messages must be 64 bytes/],
      [() => helix.respond(all, one, words(1)), RangeError, /^pads/],
      [() => helix.respond(all, other, words(4)), RangeError, /^senderShares .* below n/],
      [() => helix.respond(all, other, words(1), all), RangeError, /^out must not overlap/],
      [() => helix.filter(all, words(4)), RangeError, /^helperShares .* below n/],
      [() => helix.retrieve(one, all), RangeError, /^kept/],
      [() => helix.retrieve(random(15), random(15)), RangeError, /^filtered/],
      [() => priority.setup(words(1, 2, 3)), RangeError, /^priorities .* multiple of 2/],
      [() => priority.setup(words(1, 4)), RangeError, /^priorities .* below n/],
      [() => priority.query(words(1, 4)), RangeError, /^priorities .* below n/],
      [() => priority.query(words(0, 1, 3, 3)), RangeError, /differ/],
      [() => core.priority({ n: 99, t: 2 }).query(words(70, 70)), RangeError, /differ/],
      [() => priority.respond(all, other, words(0, 1, 2, 4)), RangeError, /^permutations .* below n/],
      [() => priority.filter(all, words(0, 4)), RangeError, /^positions .* below n/],
    ];
    for (const [call, type, message] of cases) {
      expect(call).toThrow(type);
      expect(call).toThrow(message);
    }
  });
});

describe('what one party sees of a fixed choice', async () => {
  const core = await loadCore();

  /** Each outcome must come within five standard deviations of its fair share. */
  function expectEven(outcomes, kinds) {
    const tally = {};
    for (const outcome of outcomes) tally[outcome] = (tally[outcome] ?? 0) + 1;
    const fair = outcomes.length / kinds;
    expect(Object.values(tally).map((seen) => Math.abs(seen - fair) < 5 * Math.sqrt(fair))).toEqual(
      Array(kinds).fill(true),
    );
  }

  test.each([2, 6, 7])('each Helix share is uniform below %i', (n) => {
    const shares = core.helix({ n }).query(new Uint32Array(30_000).fill(1));
    for (const seen of Object.values(shares)) expectEven(seen, n);
  });

  test("Priority's permutations and positions are uniform", () => {
    const priorities = Uint32Array.from({ length: 48_000 }, (_, i) => i % 2);
    const { permutations, positions } = core.priority({ n: 4, t: 2 }).query(priorities);
    expectEven(split(permutations, 4), 24);
    expectEven(split(positions, 2), 12);
  });

  test('pads are fresh to the end of a large batch', () => {
    const indices = new Uint32Array(10_000);
    for (const phases of [core.helix({ n: 2 }), core.priority({ n: 2, t: 1 })]) {
      const pads = [phases.setup(indices), phases.setup(indices)].flatMap((setup) => split(setup.pads, 16));
      expect(new Set(pads.map(hex)).size).toBe(40_000);
    }
  });
});

test('a Priority response too large for any cache is the same gather', async () => {
  const [n, length] = [2 ** 20 + 1, 32];
  const phases = (await loadCore()).priority({ n, t: 1, length });
  const [messages, pads] = [seeded('messages')(n * length), seeded('pads')(n * length)];
  const { permutations } = phases.query(Uint32Array.of(0));
  const [masked, expected] = [new Uint32Array(xor(messages, pads).buffer), new Uint32Array((n * length) / 4)];
  for (let i = 0; i < expected.length; i++) expected[i] = masked[8 * permutations[i >> 3] + (i & 7)];
  expect(Buffer.compare(phases.respond(messages, pads, permutations), new Uint8Array(expected.buffer))).toBe(0);
});
