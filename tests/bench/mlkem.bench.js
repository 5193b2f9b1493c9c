import { loadPrimitives } from 'helix-ot/primitives';
import sodium from 'libsodium-wrappers-sumo';
import { randomBytes } from '../../dist/util/random.js';
import { NATIVE, race, speedup, TIMED_BACKENDS } from './measure.js';

const BATCH = 128;
const TARGETS = { 'wasm-simd': 2, [NATIVE]: 5 };

const item = (batch, i) => batch.subarray((i * batch.length) / BATCH, ((i + 1) * batch.length) / BATCH);

/** Each operation's inputs, our call and libsodium's. Its decapsulation skips the hash check that ours makes. */
function operations(kem) {
  const [seeds, coins] = [randomBytes(64 * BATCH), randomBytes(32 * BATCH)];
  const { publicKeys, secretKeys } = kem.mlKem768KeyGen(seeds);
  const { ciphertexts } = kem.mlKem768Encaps(publicKeys, coins);
  return [
    ['key generation', [seeds], 'mlKem768KeyGen', sodium.crypto_kem_mlkem768_seed_keypair],
    ['encapsulation', [publicKeys, coins], 'mlKem768Encaps', sodium.crypto_kem_mlkem768_enc_deterministic],
    ['decapsulation', [secretKeys, ciphertexts], 'mlKem768Decaps', (key, c) => sodium.crypto_kem_mlkem768_dec(c, key)],
  ];
}

export async function mlKem768() {
  await sodium.ready;
  const kems = await Promise.all(TIMED_BACKENDS.map((backend) => loadPrimitives({ backend })));
  const rows = [];
  for (const [operation, inputs, method, theirs] of operations(kems[0])) {
    const items = Array.from({ length: BATCH }, (_, i) => inputs.map((batch) => item(batch, i)));
    const contestants = { libsodium: () => items.map((args) => theirs(...args)) };
    for (const [i, backend] of TIMED_BACKENDS.entries()) {
      contestants[`batched, ${backend}`] = () => kems[i][method](...inputs);
      contestants[`single, ${backend}`] = () => items.map((args) => kems[i][method](...args));
    }
    const { libsodium, ...times } = await race(contestants, { sampleMs: 20 });
    for (const [name, time] of Object.entries(times)) {
      const [form, backend] = name.split(', ');
      rows.push(
        speedup({
          name: `ML-KEM-768 ${operation}, ${name}`,
          unit: 'µs',
          ours: (1000 * time) / BATCH,
          baseline: (1000 * libsodium) / BATCH,
          against: 'libsodium.js',
          atLeast: form === 'batched' ? TARGETS[backend] : undefined,
        }),
      );
    }
  }
  return rows;
}
