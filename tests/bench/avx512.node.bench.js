// What the avx512 back end gains over x86, on one processor.
import { loadPrimitives } from 'helix-ot/primitives';
import { randomBytes } from '../../dist/util/random.js';
import { HAS_AVX512 } from '../support/requires.js';
import { race, speedup } from './measure.js';

const COUNT = 128;

/** Each job's name, its method, its arguments and its target. */
function jobsOf(primitives) {
  const [scalars, coins, seeds] = [32, 32, 64].map((bytes) => randomBytes(bytes * COUNT));
  const { publicKeys, secretKeys } = primitives.mlKem768KeyGen(seeds);
  const { ciphertexts } = primitives.mlKem768Encaps(publicKeys, coins);
  return [
    ['X25519', 'x25519', [scalars, primitives.x25519Base(coins)], 4],
    ['ristretto255 variable base', 'ristrettoMul', [scalars, primitives.ristrettoFromHash(seeds)], 4],
    ['X25519 fixed base', 'x25519Base', [scalars]],
    ['ML-KEM-768 key generation', 'mlKem768KeyGen', [seeds], 1.6],
    ['ML-KEM-768 encapsulation', 'mlKem768Encaps', [publicKeys, coins], 1.6],
    ['ML-KEM-768 decapsulation', 'mlKem768Decaps', [secretKeys, ciphertexts], 1.6],
  ];
}

export async function againstAvx2() {
  if (!HAS_AVX512) {
    console.warn('SKIPPED: this processor cannot run the avx512 back end');
    return [];
  }
  const [wide, narrow] = await Promise.all(['avx512', 'x86'].map((backend) => loadPrimitives({ backend })));
  const rows = [];
  for (const [name, method, args, atLeast] of jobsOf(wide)) {
    const contestants = { ours: () => wide[method](...args), baseline: () => narrow[method](...args) };
    const ms = await race(contestants, { rounds: 15, sampleMs: 6 });
    const [ours, baseline] = [ms.ours, ms.baseline].map((each) => (1000 * each) / COUNT);
    rows.push(speedup({ name: `${name}, batched, avx512`, unit: 'µs', ours, baseline, against: 'x86', atLeast }));
  }
  return rows;
}
