// The model's server, in the notation of docs/spec/one-server.md. A block takes a second or two, and 16 MiB.
import { range } from '../support/range.js';
import { ALPHA, join, joinWords, leafOf, levelsOver, parseRequest, rowPolynomial } from './model.js';
import { centre, D, modulo, multiplierOf, multiply, pack, plus, reduce, tau, timesPowerOfX, top } from './ring.js';

/** A half's `rows`, each an Int8Array of L bytes, and its `root`. */
export function layOut(layout, buckets) {
  const { B, g, R, h } = layout;
  const all = range(g * 2 ** h, (i) => buckets[i] ?? new Uint8Array(B));
  const levels = levelsOver(all.map((bucket, i) => leafOf(layout, i, bucket)));
  const pathOf = (r) => range(h, (level) => levels[Math.log2(g) + level][(r >> level) ^ 1]);
  const rows = range(R, (r) => new Int8Array(join([...all.slice(r * g, (r + 1) * g), ...pathOf(r)]).buffer));
  return { rows, root: levels.at(-1)[0] };
}

/** F(v)_i is the sum over k of X^(2ik) v_k. The even i and the odd i are each such a sum of half the length. */
function F(v) {
  if (v.length === 1) return v;
  const half = v.length / 2;
  const even = F(range(half, (k) => plus(v[k], v[half + k])));
  const odd = F(range(half, (k) => timesPowerOfX(plus(v[k], v[half + k], -1), (k * D) / half)));
  return range(v.length, (i) => (i % 2 ? odd : even)[i >> 1]);
}

/** G_k[n] = H_n[k], for the columns of one block. */
function transposedHints(f, rows, block) {
  const G = range(D, () => new Float64Array(D));
  const columns = Math.min(D, rows[0].length - block * D);
  for (let j = 0; j * D < rows.length; j++) {
    const [timesA, some] = [multiplierOf(rowPolynomial(f, j), 32), rows.slice(j * D, (j + 1) * D)];
    for (let n = 0; n < columns; n++) {
      const C = new Float64Array(D);
      for (let k = 0; k < some.length; k++) C[k] = some[k][block * D + n];
      const H = timesA(tau(C, 4095));
      for (let k = 0; k < D; k++) G[k][n] = reduce(G[k][n] + H[k], 2 ** 32);
    }
  }
  return G;
}

function digit(x) {
  const digits = top(x, 48, 23);
  for (let k = 0; k < D; k++) digits[k] = centre(digits[k], 2 ** 23);
  return digits;
}

/** One block of half f: `P` as D Int32Arrays, `last`, and `mask`. */
export function preprocess(f, rows, block) {
  const zero = new Float64Array(D);
  const spread = F(transposedHints(f, rows, block).map(timesPowerOfX));
  const x = new Map(spread.map((sum, i) => [2 * i + 1, modulo(plus(zero, sum, 32), 48)]));
  const t = new Map();
  for (const first of [1, 4095]) {
    const powers = [first];
    while (powers.length < 1023) powers.push((5 * powers.at(-1)) % 4096);
    for (const w of powers.reverse()) {
      t.set(w, digit(x.get((5 * w) % 4096)));
      x.set(w, modulo(plus(x.get(w), multiply(t.get(w), tau(ALPHA[0], w), 48), -1), 48));
    }
  }
  const last = digit(x.get(4095));
  const mask = top(plus(x.get(1), multiply(last, ALPHA[1], 48), -1), 48, 17);
  const P = F(range(D, (i) => t.get(2 * i + 1) ?? zero)).map((sum, k) => new Int32Array(timesPowerOfX(sum, k)));
  return { P, last, mask };
}

/** z for one block. A word of y is cut in two, so that each product is exact. */
function unmasking({ P, last }, y) {
  const [z, high] = [multiply(last, y[1], 48), new Int32Array(D)];
  for (let k = 0; k < D; k++) {
    const [row, above, below] = [P[k], Math.floor(y[0][k] / 2 ** 16), y[0][k] % 2 ** 16];
    for (let n = 0; n < D; n++) {
      z[n] = reduce(z[n] + below * row[n], 2 ** 48);
      high[n] += Math.imul(above, row[n]);
    }
  }
  return plus(z, high, 2 ** 16);
}

/** v, for every column. */
export function scan(rows, u) {
  const v = new Uint32Array(rows[0].length);
  for (const [r, row] of rows.entries()) for (let n = 0; n < v.length; n++) v[n] += Math.imul(row[n], u[r]);
  return v;
}

/**
 * A server for two halves, each an array of buckets. It has `roots` and `masks`, both halves' end to end, each half's
 * `rows` and `blocks`, and `answer(request)`, which gives the two bodies.
 */
export function modelServer(layout, halves) {
  const laidOut = halves.map((buckets) => layOut(layout, buckets));
  const rows = laidOut.map((half) => half.rows);
  const blocks = [0, 1].map((f) => range(layout.c, (block) => preprocess(f, rows[f], block)));
  function answer(request) {
    const { y, u } = parseRequest(layout, request);
    const bodies = [0, 1].map((f) => {
      const z = joinWords(
        blocks[f].map((block) => unmasking(block, y)),
        layout.L,
      );
      const v = Float64Array.from(scan(rows[f], u[f]), (word) => 2 ** 16 * word);
      return pack(top(plus(v, z, -1), 48, 10), 10);
    });
    return join(bodies);
  }
  const masks = join(blocks.flat().map(({ mask }) => pack(mask, 17)));
  return { roots: join(laidOut.map(({ root }) => root)), masks, rows, blocks, answer };
}
