import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { loadQueryKernels } from '../../src-ts/kernels/generated/query.js';
import { loadQueries } from '../../src-ts/replica/client/two-server/query.js';
import { answerBytes, MAX_BUCKETS, shareBytes } from '../../src-ts/replica/format/shape.js';
import { Scanner } from '../../src-ts/replica/serve/scanner.js';
import { BACKENDS } from '../support/backends.js';
import { hex, seeded } from '../support/bytes.js';
import { reseed } from '../support/fixed-random.js';
import * as model from './model-scan.js';
import { bucketsAt, randomHalves, same, snapshotOf, verified } from './snapshots.js';

vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));

const MODES = ['computational', 'unconditional'];
const scanner = await Scanner.start({ threads: 1 });

/** Each server answers from its own snapshot. */
function fetchFrom(queries, [atSender, atHelper], mode, positions) {
  const { sender, helper } = queries.split(atSender.shape, mode, positions);
  return Promise.all([scanner.answer(atSender, mode, sender, 's'), scanner.answer(atHelper, mode, helper, 'h')]);
}

function codeOf(work) {
  try {
    work();
    return 'accepted';
  } catch (error) {
    return error.code;
  }
}

describe.each(BACKENDS)('on %s', async (backend) => {
  const queries = await loadQueries(backend);

  test.each(MODES)("%s shares are the model's, each from random bytes of its own", (mode) => {
    const deep = mode === 'computational' ? [2 ** 16 + 1, MAX_BUCKETS] : [];
    for (const buckets of [1, 2, 7, 8, 9, 127, 128, 129, 256, 257, 3700, ...deep]) {
      const positions = Uint32Array.of(0, buckets - 1, buckets >> 1, 0x555555 % buckets, 0, 0);
      reseed(buckets);
      const { sender, helper } = queries.split({ buckets }, mode, positions);
      const random = seeded(buckets);
      const expected = Array.from(positions, (position) =>
        mode === 'computational'
          ? model.dpfKeys(buckets, position, random(48))
          : model.bitShares(buckets, position, random(Math.ceil(buckets / 8))),
      );
      expect(hex(sender)).toBe(expected.map(([share]) => hex(share)).join(''));
      expect(hex(helper)).toBe(expected.map(([, share]) => hex(share)).join(''));
    }
  });

  test.each(MODES)('%s lookups give every bucket, as the model opens it', async (mode) => {
    for (const buckets of backend === 'js' ? [1, 5] : [1, 2, 5, 130]) {
      const halves = randomHalves({ buckets, bucketBytes: 96 });
      const snapshot = await snapshotOf(halves);
      const positions = Uint32Array.from({ length: 2 * buckets }, (_, i) => (i % 2 ? buckets - 1 - (i >> 1) : i >> 1));
      const answers = await fetchFrom(queries, [snapshot, snapshot], mode, positions);
      const opened = verified(queries, snapshot, positions, answers);
      expect(same(opened, bucketsAt(halves, positions))).toBe(true);
      const last = answers.map((bytes) => bytes.subarray(-answerBytes(snapshot.shape) / 2));
      expect(hex(model.open(96, 0, ...last, snapshot.roots.subarray(32)))).toBe(hex(halves[1][0]));
    }
  });

  // With five buckets, the last one's siblings are a padding leaf and a node over padding.
  test.each(backend === 'js' ? [1] : [1, 5])(
    'a change to any byte of either answer fails at all %i positions',
    async (buckets) => {
      const snapshot = await snapshotOf(randomHalves({ buckets, bucketBytes: 32 }));
      const outcomes = new Set();
      for (let position = 0; position < buckets; position++) {
        const positions = Uint32Array.of(position, buckets - 1 - position);
        const answers = await fetchFrom(queries, [snapshot, snapshot], 'computational', positions);
        const verify = () => verified(queries, snapshot, positions, answers);
        for (const answer of answers) {
          for (let at = 0; at < answer.length; at++) {
            answer[at] ^= 1 << (at % 8);
            outcomes.add(codeOf(verify));
            answer[at] ^= 1 << (at % 8);
          }
        }
        expect(codeOf(verify)).toBe('accepted');
      }
      expect([...outcomes]).toEqual(['INTEGRITY']);
    },
  );
});

const queries = await loadQueries();

test('one wrong answer fails a whole batch, wherever it is', async () => {
  const snapshot = await snapshotOf(randomHalves({ buckets: 9, bucketBytes: 64 }));
  const positions = Uint32Array.of(0, 1, 2, 3, 8, 8);
  const [sender, helper] = await fetchFrom(queries, [snapshot, snapshot], 'computational', positions);
  for (let query = 0; query < 6; query++) {
    const changed = helper.slice();
    changed[(query * helper.length) / 6] ^= 1;
    expect(codeOf(() => verified(queries, snapshot, positions, [sender, changed]))).toBe('INTEGRITY');
  }
});

test('the right answer for another position, or from the other half, fails', async () => {
  const snapshot = await snapshotOf(randomHalves({ buckets: 6, bucketBytes: 32 }));
  const answers = await fetchFrom(queries, [snapshot, snapshot], 'computational', Uint32Array.of(3, 3));
  const outcome = (position, given) => codeOf(() => verified(queries, snapshot, Uint32Array.of(3, position), given));
  for (const position of [0, 1, 2, 4, 5]) expect(outcome(position, answers)).toBe('INTEGRITY');
  const swap = (bytes) => Buffer.concat([bytes.subarray(bytes.length / 2), bytes.subarray(0, bytes.length / 2)]);
  expect(outcome(3, answers.map(swap))).toBe('INTEGRITY');
  expect(outcome(3, answers)).toBe('accepted');
});

describe.each(MODES)('with %s shares, answers from another version', (mode) => {
  const shape = { buckets: 40, bucketBytes: 32 };
  const everyLookup = Array.from({ length: 40 }, (_, i) => Uint32Array.of(i, 39 - i));

  test('fail at every position, whether one server gives them or both', async () => {
    const agreed = await snapshotOf(randomHalves(shape));
    const changes = randomHalves(shape, 'other')[1].map((bytes, index) => ({ half: 1, index, bytes }));
    const [unlike, alike] = [await agreed.update(changes), await agreed.update(changes.slice(0, 1))];
    for (const served of [
      [agreed, unlike],
      [unlike, agreed],
      [unlike, unlike],
      [alike, alike],
    ]) {
      const check = async (positions) => {
        const answers = await fetchFrom(queries, served, mode, positions);
        expect(codeOf(() => verified(queries, agreed, positions, answers))).toBe('INTEGRITY');
      };
      await Promise.all(everyLookup.map(check));
    }
  });
});

// A share may select nothing that differs between two versions. Then the server's answer is simply the right one.
test('whether a server that changed one bucket is caught depends on its own share, and not on the position', async () => {
  const shape = { buckets: 4, bucketBytes: 32 };
  const agreed = await snapshotOf(randomHalves(shape));
  const other = await agreed.update([{ half: 0, index: 2, bytes: new Uint8Array(32) }]);
  const verdicts = new Set();
  for (let seed = 0; seed < 40; seed++) {
    const outcomes = new Set();
    for (let position = 0; position < 4; position++) {
      reseed(seed);
      const positions = Uint32Array.of(position, 0);
      const answers = await fetchFrom(queries, [other, agreed], 'unconditional', positions);
      outcomes.add(codeOf(() => verified(queries, agreed, positions, answers)));
    }
    expect(outcomes.size).toBe(1);
    verdicts.add(...outcomes);
  }
  expect([...verdicts].sort()).toEqual(['INTEGRITY', 'accepted']);
});

test('fetching from 10 million records of 16 bytes leaves over 1.5 KB of 13 for the unlock and the framing', () => {
  const shape = { buckets: Math.ceil((1e7 * (16 + 28)) / 0.85 / 2048 / 2), bucketBytes: 2048 };
  expect(2 * (shareBytes(shape, 'computational') + answerBytes(shape))).toBe(11_240);
});

test("the manual's test vectors are the library's and the model's", async () => {
  const halves = [0, 1].map((half) => Array.from({ length: 130 }, (_, i) => new Uint8Array(32).fill(i + 100 * half)));
  const [snapshot, kernels] = [await snapshotOf(halves), await loadQueryKernels()];
  const positions = Uint32Array.of(129, 5);
  const counting = (length) => Uint8Array.from({ length }, (_, i) => i);
  const keys = [new Uint8Array(130), new Uint8Array(130)];
  kernels.dpfSplit(...keys, positions, counting(96), 8, 2);
  const bits = [counting(34), new Uint8Array(34)];
  kernels.bitsSplit(...bits, positions, 130, 2);
  expect(model.dpfKeys(130, 129, counting(48)).map(hex)).toEqual(keys.map((key) => hex(key.subarray(0, 65))));
  expect(hex(snapshot.roots)).toBe(hex(Buffer.concat(halves.map(model.rootOf))));

  const vectors = [snapshot.roots];
  for (const [mode, shares] of Object.entries({ computational: keys, unconditional: bits })) {
    for (const share of shares) {
      const answers = await scanner.answer(snapshot, mode, share, '');
      expect(same(answers, model.answersOf(halves.map(model.rowsOf), mode, share))).toBe(true);
      vectors.push(share, createHash('sha256').update(answers).digest());
    }
  }
  const manual = readFileSync(new URL('../../docs/spec/replicas.md', import.meta.url), 'utf8').replace(/\s/g, '');
  for (const vector of vectors) expect(manual.includes(hex(vector)), hex(vector)).toBe(true);
});
