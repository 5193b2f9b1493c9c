// Times X25519 in helix-ot and in libsodium.js, on the same inputs.
import { loadPrimitives } from 'helix-ot/primitives';
import sodium from 'libsodium-wrappers';
import { random, same } from './bytes.js';
import { bestOf, type Measurement, timed } from './timing.js';

const COUNT = 512;
const POINT_BYTES = 32;

const at = (run: Uint8Array, i: number): Uint8Array => run.subarray(i * POINT_BYTES, (i + 1) * POINT_BYTES);

export async function x25519(library: 'libsodium.js' | 'helix-ot'): Promise<Measurement> {
  const [primitives] = await Promise.all([loadPrimitives(), sodium.ready]);
  const scalars = random(COUNT * POINT_BYTES);
  const points = primitives.x25519Base(random(scalars.length));
  const ours = (): Uint8Array => primitives.x25519(scalars, points);
  const theirs = (): Uint8Array[] =>
    Array.from({ length: COUNT }, (_, i) => sodium.crypto_scalarmult(at(scalars, i), at(points, i)));

  const products = ours();
  if (!theirs().every((product, i) => same(product, at(products, i)))) {
    throw new Error('the libraries disagree on X25519');
  }
  return bestOf(async () => {
    const [, seconds] = await timed<unknown>(library === 'helix-ot' ? ours : theirs);
    return { count: COUNT, seconds, bytes: 0 };
  });
}
