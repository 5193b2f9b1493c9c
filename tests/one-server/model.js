// A slow model of docs/spec/one-server.md, in its notation: the layout and the receiver. model-server.js has the server.
// It shares no code with the library, and is not constant time.
import { createHash } from 'node:crypto';
import { range } from '../support/range.js';
import { D, modulo, multiply, pack, plus, tau, top, unpack } from './ring.js';

export const join = (parts) => new Uint8Array(Buffer.concat(parts));
export const joinWords = (parts, count) => Float64Array.from(parts.flatMap((part) => [...part]).slice(0, count));

const fourBytes = (number) => new Uint8Array(Uint32Array.of(number).buffer);

export function xof(length, ...fields) {
  const hash = createHash('shake256', { outputLength: length });
  for (const field of fields) {
    const bytes = typeof field === 'number' ? fourBytes(field) : Buffer.from(field);
    hash.update(fourBytes(bytes.length)).update(bytes);
  }
  return new Uint8Array(hash.digest());
}

const draw = (count, bits, ...fields) => unpack(xof((count * bits) / 8, ...fields), bits, count);

export const ALPHA = [0, 1].map((i) => draw(D, 48, 'pir1/key', i));
export const KEY_POWERS = [5, 4095];
export const rowPolynomial = (f, j) => draw(D, 32, 'pir1/row', f, j);
export const secretOf = (seed) => draw(D, 32, 'pir1/secret', seed).map((w) => Math.floor((3 * w) / 2 ** 32) - 1);

export function errorsOf(seed, n, count) {
  const coins = draw(48 * count, 1, 'pir1/error', seed, n);
  const ones = (from) => coins.subarray(from, from + 21).reduce((sum, coin) => sum + coin);
  return Float64Array.from(range(count, (i) => ones(48 * i) - ones(48 * i + 21)));
}

/** The layout of m buckets of B bytes, g to a row. */
export function layoutWith(m, B, g) {
  const R = Math.ceil(m / g);
  const h = Math.ceil(Math.log2(R));
  const L = g * B + 32 * h;
  const [c, b] = [Math.ceil(L / D), 19 + Math.floor(h / 2)];
  const [request, response] = [24576 + 2 * Math.ceil((R * b) / 8), 2 * (4352 * c + Math.ceil((10 * L) / 8))];
  return { m, B, g, R, h, L, c, b, request, response };
}

/** The layout that both sides choose, if there is one. */
export const layoutOf = (m, B) =>
  range(Math.ceil(Math.log2(m)) + 1, (i) => layoutWith(m, B, 2 ** i))
    .filter(({ R, L }) => R <= 2 ** 18 && L <= 2 ** 20)
    .sort((x, y) => x.request + x.response - (y.request + y.response))[0];

export const leafOf = ({ m }, index, bucket) => (index < m ? xof(32, 'replica1/leaf', bucket) : new Uint8Array(32));
export const nodeOf = (left, right) => xof(32, 'replica1/node', join([left, right]));

/** Every level of the tree over some leaves, lowest first. */
export function levelsOver(leaves) {
  if (leaves.length === 1) return [leaves];
  return [leaves, ...levelsOver(range(leaves.length / 2, (i) => nodeOf(leaves[2 * i], leaves[2 * i + 1])))];
}

/** a s, for each of a half's R rows. */
export const rowProducts = ({ R }, f, s) =>
  joinWords(
    range(Math.ceil(R / D), (j) => multiply(s, rowPolynomial(f, j), 32)),
    R,
  );

/** The request for a bucket of each half. */
export function requestOf(layout, positions, seed) {
  const { g, R, b } = layout;
  const s = secretOf(seed);
  const keys = KEY_POWERS.map((w, i) => {
    const hidden = plus(errorsOf(seed, i, D), tau(s, w), 2 ** 25);
    return pack(modulo(plus(multiply(s, ALPHA[i], 48), hidden), 48), 48);
  });
  const selectors = [0, 1].map((f) => {
    const u = plus(rowProducts(layout, f, s), errorsOf(seed, 2 + f, R));
    u[Math.floor(positions[f] / g)] += 2 ** 24;
    return pack(top(u, 32, b), b);
  });
  return join([...keys, ...selectors]);
}

/** A request's keys `y`, and its selectors `u` as 32-bit words. */
export function parseRequest({ R, b }, request) {
  const selectorBytes = Math.ceil((R * b) / 8);
  return {
    y: [0, 1].map((i) => unpack(request.subarray(6 * D * i), 48, D)),
    u: [0, 1].map((f) => unpack(request.subarray(12 * D + f * selectorBytes), b, R).map((x) => x * 2 ** (32 - b))),
  };
}

/** `masks s` for the L columns of half f. */
export function maskProducts({ L, c }, masks, f, s) {
  const maskOf = (n) => unpack(masks.subarray(4352 * (f * c + n)), 17, D);
  return joinWords(
    range(c, (n) => multiply(s, maskOf(n), 17)),
    L,
  );
}

/** Half f's row before its last rounding: 512 times each byte, and noise, modulo 2^17. */
export function noisyRow(layout, { masks, body }, f, seed) {
  const words = unpack(body.subarray((f * body.length) / 2), 10, layout.L).map((x) => 2 ** 7 * x);
  return modulo(plus(words, maskProducts(layout, masks, f, secretOf(seed)), -1), 17);
}

function bucketIn(layout, row, position, root) {
  const { m, B, g, h } = layout;
  const r = Math.floor(position / g);
  const buckets = range(g, (i) => row.slice(i * B, (i + 1) * B));
  let [node] = levelsOver(buckets.map((bucket, i) => leafOf(layout, r * g + i, bucket))).at(-1);
  for (let level = 0; level < h; level++) {
    const sibling = row.subarray(g * B + 32 * level, g * B + 32 * (level + 1));
    node = (r >> level) & 1 ? nodeOf(sibling, node) : nodeOf(node, sibling);
  }
  const padded = buckets.every((bucket, i) => r * g + i < m || bucket.every((byte) => byte === 0));
  return padded && Buffer.compare(node, root) === 0 ? buckets[position % g] : undefined;
}

/** The two buckets end to end, or undefined if the response fails its check. `roots` is both, end to end. */
export function open(layout, response, positions, seed, roots) {
  const buckets = [0, 1].map((f) => {
    const row = Uint8Array.from(top(noisyRow(layout, response, f, seed), 17, 8));
    return bucketIn(layout, row, positions[f], roots.subarray(32 * f, 32 * (f + 1)));
  });
  return buckets.every(Boolean) ? join(buckets) : undefined;
}
