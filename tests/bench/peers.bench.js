// What a Rust user would run in a browser: the crates in tests/peers, against our WebAssembly.
import { loadPrimitives } from 'helix-ot/primitives';
import { randomBytes } from '../../dist/util/random.js';
import { loadPeers, PEERS } from '../peers/load.js';
import { race, speedup } from './measure.js';

const BATCH = 64;

/** `listCalls` gives each row's name, how many items its call handles, the method and the arguments. */
async function compare(against, listCalls) {
  const rust = await loadPeers();
  if (!rust) {
    console.error(`No comparison with ${against}: it needs ${PEERS}`);
    return [];
  }
  const ours = await loadPrimitives({ backend: 'wasm-simd' });
  const rows = [];
  for (const [name, count, method, ...args] of listCalls(ours)) {
    const contestants = { ours: () => ours[method](...args), rust: () => rust[method](...args) };
    const times = await race(contestants, { sampleMs: 20 });
    const [mine, baseline] = [times.ours, times.rust].map((ms) => (1000 * ms) / count);
    rows.push(speedup({ name: `${name}, wasm-simd`, unit: 'µs', ours: mine, baseline, against }));
  }
  return rows;
}

export const dalek = () =>
  compare('dalek, wasm-bindgen', (ours) => {
    const [scalars, seed, message] = [randomBytes(32 * BATCH), randomBytes(32), randomBytes(32)];
    return [
      ['X25519, batched', BATCH, 'x25519', scalars, ours.x25519Base(scalars)],
      ['X25519, single', 1, 'x25519', seed, ours.x25519Base(seed)],
      ['X25519 fixed base, batched', BATCH, 'x25519Base', scalars],
      ['ristretto255, batched', BATCH, 'ristrettoMul', scalars, ours.ristrettoFromHash(randomBytes(64 * BATCH))],
      ['ristretto255 fixed base, batched', BATCH, 'ristrettoMulBase', scalars],
      ['Ed25519 signing from a seed', 1, 'ed25519Sign', seed, message],
      [
        'Ed25519 verification',
        1,
        'ed25519Verify',
        ours.ed25519PublicKey(seed),
        message,
        ours.ed25519Sign(seed, message),
      ],
    ];
  });

export const rustCrypto = () =>
  compare('RustCrypto, wasm-bindgen', (ours) => {
    const [seeds, coins] = [randomBytes(64 * BATCH), randomBytes(32 * BATCH)];
    const { publicKeys, secretKeys } = ours.mlKem768KeyGen(seeds);
    const { ciphertexts } = ours.mlKem768Encaps(publicKeys, coins);
    return [
      ['ML-KEM-768 key generation, batched', BATCH, 'mlKem768KeyGen', seeds],
      ['ML-KEM-768 encapsulation, batched', BATCH, 'mlKem768Encaps', publicKeys, coins],
      ['ML-KEM-768 decapsulation, batched', BATCH, 'mlKem768Decaps', secretKeys, ciphertexts],
      ['AES-128-CTR, 64 KiB', 1, 'aesCtr', randomBytes(16), randomBytes(16), randomBytes(65_536)],
    ];
  });
