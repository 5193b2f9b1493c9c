// The test vector of docs/spec/one-server.md. Its rows have two buckets, though this shape's best layout has one.
import { createHash } from 'node:crypto';
import { range } from '../support/range.js';
import { join, layoutWith, xof } from './model.js';

export const VECTOR = {
  layout: layoutWith(301, 2048, 2),
  halves: [0, 1].map((f) => range(301, (i) => xof(2048, 'pir1/test', f, i))),
  positions: Uint32Array.of(7, 300),
  seed: new Uint8Array(32),
  request: '7a01f22c71adf6852bb1351c3821e25f943d03caadd79419ee5fdd0850279e5e',
  response: 'a0bde87b709dd527980a5667c08c903c8c4ea56a3c40f7c96afb7554ee76b7a8',
};

export const digestOf = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** The vector's response is half 0's masks and body, and then half 1's. */
export function digestOfResponse({ masks, body }) {
  const halfOf = (bytes, f) => bytes.subarray((f * bytes.length) / 2, ((f + 1) * bytes.length) / 2);
  return digestOf(join([0, 1].flatMap((f) => [halfOf(masks, f), halfOf(body, f)])));
}
