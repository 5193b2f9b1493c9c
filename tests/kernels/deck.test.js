import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadDealerKernels } from '../../src-ts/kernels/generated/dealer.js';
import { BACKENDS, withoutWideInstructions } from '../support/backends.js';
import { fromHex, hex, misaligned, seeded } from '../support/bytes.js';
import * as model from './deck-model.js';

const INVALID = -1;
const random = seeded('deck');
const keys = { padKey: random(32), tagKey: random(16) };
const wordsBelow = (count, bound) => new Uint32Array(random(4 * count).buffer).map((word) => word % bound);
const item = (items, length, i) => items.subarray(i * length, (i + 1) * length);
const output = (length) => misaligned(new Uint8Array(length).fill(0xee));

/** Either side of a word, a block, a vector, a span of POLYVAL and a batch of pads. */
const ROW_LENGTHS = [1, 2, 3, 4, 7, 15, 16, 17, 31, 32, 33, 48, 500, 511, 512, 513, 528, 1025, 4063, 4064, 4065, 8200];

function dealt(rowLength, count, first, { rows = random(5 * rowLength), secrets = keys } = {}) {
  const indices = wordsBelow(count, 5);
  const entries = Array.from(indices, (i, j) => model.entry(secrets, item(rows, rowLength, i), i, first + j));
  return { rowLength, count, first, rows, indices, secrets, expected: hex(Buffer.concat(entries)) };
}

function drawn(rowLength, count) {
  const rows = random(count * rowLength);
  const indices = wordsBelow(count, 2 ** 31);
  // Consecutive low bits reach every offset within a block.
  const positions = wordsBelow(count, 2 ** 27).map((high, i) => high * 16 + (i % 16));
  const entries = Array.from(indices, (index, i) => model.entry(keys, item(rows, rowLength, i), index, positions[i]));
  return { rowLength, count, rows, indices, positions, entries: misaligned(Buffer.concat(entries)) };
}

const allOnes = (length) => new Uint8Array(length).fill(0xff);
const DEALS = [
  ...ROW_LENGTHS.flatMap((length) => [dealt(length, 3, 0), dealt(length, length < 1000 ? 18 : 9, 2 ** 31 - 19)]),
  ...[0, 1, 2, 127, 128, 129, 135, 136, 137, 600].map((count) => dealt(16, count, 7)),
  dealt(5, 700, 1),
  // The most carries that a multiplication made of integer products can meet.
  dealt(32, 2, 0, { rows: allOnes(160), secrets: { ...keys, tagKey: allOnes(16) } }),
];
const DRAWS = [
  ...ROW_LENGTHS.map((length) => drawn(length, 17)),
  ...[0, 1, 127, 128, 129, 300].map((count) => drawn(16, count)),
  ...[84, 85, 86].map((count) => drawn(5, count)),
];

test('the model gives the POLYVAL of RFC 8452, appendix A', () => {
  const message = fromHex('4f4f95668c83dfb6401762bb2d01a262d1a24ddd2721d006bbe45f20d3c9f362');
  expect(hex(model.polyval(fromHex('25629347589242761d31f826ba4b757b'), message))).toBe(
    'f7a3b47b846119fae5b7866cf5e5b77e',
  );
});

function open(kernels, { entries, positions, indices, count, rowLength }, { padKey, tagKey } = keys) {
  const rows = output(count * rowLength);
  return { status: kernels.open(rows, entries, positions, indices, count, rowLength, padKey, tagKey), rows };
}

function expectModelledDeals(kernels) {
  for (const { rowLength, count, first, rows, indices, secrets, expected } of DEALS) {
    const entries = output(count * (rowLength + 16));
    const { padKey, tagKey } = secrets;
    expect(kernels.deal(entries, indices, count, first, misaligned(rows), 5, rowLength, padKey, tagKey)).toBe(0);
    expect(hex(entries), `${count} rows of ${rowLength} bytes`).toBe(expected);
  }
}

function expectModelledDraws(kernels) {
  for (const draws of DRAWS) {
    const { status, rows } = open(kernels, draws);
    expect([status, hex(rows)], `${draws.count} rows of ${draws.rowLength} bytes`).toEqual([0, hex(draws.rows)]);
  }
}

test.runIf(BACKENDS.includes('x86'))('x86 deals and opens the same without VAES and VPCLMUL', async () => {
  const kernels = await loadDealerKernels('x86');
  await withoutWideInstructions(() => {
    expectModelledDeals(kernels);
    expectModelledDraws(kernels);
  });
});

describe.each(BACKENDS)('decks on %s', async (backend) => {
  const kernels = await loadDealerKernels(backend);

  test('deal agrees with the model', () => expectModelledDeals(kernels));

  test("open recovers the rows of the model's entries", () => expectModelledDraws(kernels));

  test('deal and gather refuse an index past the table', () => {
    for (const index of [5, 2 ** 31, 2 ** 32 - 1]) {
      const indices = Uint32Array.of(0, index, 4);
      expect(kernels.deal(output(96), indices, 3, 0, random(80), 5, 16, keys.padKey, keys.tagKey)).toBe(INVALID);
      expect(kernels.gather(output(48), indices, 3, random(80), 5, 16)).toBe(INVALID);
    }
  });

  test('the longest row survives dealing and opening', () => {
    const rowLength = 2 ** 20;
    const [row, entries, indices] = [random(rowLength), output(rowLength + 16), Uint32Array.of(0)];
    kernels.deal(entries, indices, 1, 2 ** 31 - 1, row, 1, rowLength, keys.padKey, keys.tagKey);
    const { status, rows } = open(kernels, {
      entries,
      positions: Uint32Array.of(2 ** 31 - 1),
      indices,
      count: 1,
      rowLength,
    });
    expect([status, Buffer.compare(rows, row)]).toEqual([0, 0]);
  });

  test('open refuses a change to any byte, index, position or key, and leaves no row', () => {
    const draws = drawn(21, 3);
    const expectRefused = ({ status, rows }) => {
      expect(status).toBe(INVALID);
      // WebAssembly copies nothing out of a call that fails.
      expect([hex(new Uint8Array(63)), hex(output(63))]).toContain(hex(rows));
    };
    const flipped = (array, at, bit) => array.map((value, i) => (i === at ? value ^ (1 << bit) : value));
    for (const field of ['entries', 'indices', 'positions']) {
      const bits = 8 * draws[field].BYTES_PER_ELEMENT;
      for (let i = 0; i < 111; i++) {
        expectRefused(open(kernels, { ...draws, [field]: flipped(draws[field], i % draws[field].length, i % bits) }));
      }
    }
    for (const key of ['padKey', 'tagKey'])
      expectRefused(open(kernels, draws, { ...keys, [key]: flipped(keys[key], 15, 7) }));
  });

  test('open checks the first and the last entry of every batch', () => {
    const draws = DRAWS.find(({ count }) => count === 300);
    for (const i of [0, 127, 128, 255, 256, 299]) {
      const entries = draws.entries.slice();
      entries[32 * i] ^= 1;
      expect(open(kernels, { ...draws, entries }).status).toBe(INVALID);
    }
  });

  test('sortDraws is a stable sort of any words', () => {
    for (const [count, bound] of [
      [0, 1],
      [1, 9],
      [9, 3],
      [5000, 2 ** 12],
      [5000, 2 ** 24],
      [5000, 2 ** 32],
    ]) {
      const positions = wordsBelow(count, bound);
      const [sorted, slots] = [new Uint32Array(count), new Uint32Array(count)];
      kernels.sortDraws(sorted, slots, new Uint32Array(2 * count), positions, count);
      const draws = [...positions.keys()].sort((a, b) => positions[a] - positions[b]);
      expect([...sorted]).toEqual(draws.map((draw) => positions[draw]));
      expect(draws.map((draw) => slots[draw])).toEqual([...positions.keys()]);
    }
  });

  function filter(deck, entryLength, positions, cuts = [], start = 0) {
    const [sorted, kept] = [Uint32Array.from(positions), output((positions.length + 1) * entryLength)];
    let [filled, at] = [0, 0];
    for (const end of [...cuts, deck.length]) {
      const chunk = deck.subarray(at, end);
      filled = kernels.filter(kept, sorted, sorted.length, filled, entryLength, chunk, chunk.length, start + at);
      at = end;
    }
    return { filled, kept: hex(kept.subarray(0, filled * entryLength)) };
  }

  test('filter keeps the drawn entries however the deck is cut', () => {
    const cases = fc.record({
      entryLength: fc.constantFrom(1, 3, 4, 15, 16, 17, 31, 32, 33, 65, 516),
      chosen: fc.array(fc.boolean(), { minLength: 1, maxLength: 300, size: 'max' }),
      cuts: fc.array(fc.nat(), { maxLength: 12 }),
      first: fc.constantFrom(0, 2 ** 31 - 300),
    });
    const keepsDrawn = ({ entryLength, chosen, cuts, first }) => {
      const deck = misaligned(random(chosen.length * entryLength));
      const offsets = [...chosen.keys()].filter((i) => chosen[i]);
      const ends = cuts.flatMap((cut) => [cut % deck.length, (cut + 1) % deck.length]).sort((a, b) => a - b);
      expect(
        filter(
          deck,
          entryLength,
          offsets.map((i) => first + i),
          ends,
          first * entryLength,
        ),
      ).toEqual({
        filled: offsets.length,
        kept: offsets.map((i) => hex(item(deck, entryLength, i))).join(''),
      });
    };
    fc.assert(fc.property(cases, keepsDrawn), { seed: 1, numRuns: 200 });
  });

  test('filter keeps one entry, every entry or none', () => {
    const deck = random(200 * 32);
    for (let position = 0; position < 200; position++) {
      expect(filter(deck, 32, [position])).toEqual({ filled: 1, kept: hex(item(deck, 32, position)) });
    }
    expect(filter(deck, 32, [...Array(200).keys()])).toEqual({ filled: 200, kept: hex(deck) });
    expect(filter(deck, 32, [], [5])).toEqual({ filled: 0, kept: '' });
  });

  test('filter keeps one entry wherever the deck is cut, and finds none that is outside it', () => {
    const deck = misaligned(random(6 * 32));
    for (let cut = 0; cut < deck.length; cut += 5) {
      const cuts = [cut, Math.min(cut + 70, deck.length)];
      for (let i = 0; i < 6; i++) {
        expect(filter(deck, 32, [9 + i], cuts, 9 * 32)).toEqual({ filled: 1, kept: hex(item(deck, 32, i)) });
      }
      for (const outside of [8, 15, 2 ** 32 - 1]) expect(filter(deck, 32, [outside], cuts, 9 * 32).filled).toBe(0);
    }
  });

  test('filter ends short on a repeated position or one past the deck, and refuses a bad state', () => {
    const deck = random(320);
    expect(filter(deck, 32, [2, 2, 5]).filled).toBe(1);
    expect(filter(deck, 32, [2, 10]).filled).toBe(1);
    expect(filter(deck, 32, [2, 2 ** 32 - 1]).filled).toBe(1);
    expect(filter(deck, 32, [2], [], 2 ** 32 * 32).filled).toBe(INVALID);
    expect(kernels.filter(output(64), Uint32Array.of(2), 1, 2, 32, deck, 320, 0)).toBe(INVALID);
    expect(kernels.filter(output(64), Uint32Array.of(2), 1, 1, 32, deck, 320, 0)).toBe(1);
  });

  test('gather and xor handle every short length', () => {
    for (let length = 1; length <= 70; length++) {
      const [items, indices, out] = [misaligned(random(9 * length)), wordsBelow(length, 9), output(length * length)];
      expect(kernels.gather(out, indices, length, items, 9, length)).toBe(0);
      expect(hex(out)).toBe(Array.from(indices, (i) => hex(item(items, length, i))).join(''));
      const [a, b] = [random(length), random(length)];
      const expected = a.map((byte, i) => byte ^ b[i]);
      kernels.xor(a, a, b, length);
      expect(a).toEqual(expected);
    }
  });
});
