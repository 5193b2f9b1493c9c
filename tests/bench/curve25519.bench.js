import { loadPrimitives } from 'helix-ot/primitives';
import sodium from 'libsodium-wrappers-sumo';
import { randomBytes } from '../../dist/util/random.js';
import { race, speedup, TIMED_BACKENDS } from './measure.js';

const COUNT = 128;
const VARIABLE_BASE_TARGET = globalThis.process?.versions.node.startsWith('20.') ? 1.8 : 2;

/**
 * Races each job's `ours`, which does `count` operations on a back end, against its `peer`, which does one. All share
 * one race, so that each one's samples span the whole run and not one slow spell of the machine.
 */
async function compare(jobs, count) {
  const backends = await Promise.all(TIMED_BACKENDS.map((backend) => loadPrimitives({ backend })));
  const contestants = jobs.flatMap(({ name, ours, peer }) => [
    [name, peer],
    ...backends.map((primitives) => [`${name}, ${primitives.backend}`, () => ours(primitives)]),
  ]);
  const best = await race(Object.fromEntries(contestants), { rounds: 25, sampleMs: 6 });
  return jobs.flatMap(({ name, atLeast }) =>
    TIMED_BACKENDS.map((backend) =>
      speedup({
        name: `${name}, ${backend}`,
        unit: 'µs',
        ours: (1000 * best[`${name}, ${backend}`]) / count,
        baseline: 1000 * best[name],
        against: 'libsodium.js',
        atLeast: backend === 'wasm-simd' ? atLeast : undefined,
      }),
    ),
  );
}

/** The jobs that take a batch of any size. */
async function batchJobs(count) {
  await sodium.ready;
  const { x25519Base, ristrettoFromHash } = await loadPrimitives();
  const [scalars, hashes] = [randomBytes(32 * count), randomBytes(64 * count)];
  const [keys, elements] = [x25519Base(randomBytes(32 * count)), ristrettoFromHash(hashes)];
  const [scalar, key, element] = [scalars, keys, elements].map((batch) => batch.slice(0, 32));
  const hash = hashes.slice(0, 64);
  return {
    x25519: {
      name: 'X25519',
      ours: (ours) => ours.x25519(scalars, keys),
      peer: () => sodium.crypto_scalarmult(scalar, key),
    },
    ristretto: {
      name: 'ristretto255 variable base',
      ours: (ours) => ours.ristrettoMul(scalars, elements),
      peer: () => sodium.crypto_scalarmult_ristretto255(scalar, element),
    },
    x25519Base: {
      name: 'X25519 fixed base',
      ours: (ours) => ours.x25519Base(scalars),
      peer: () => sodium.crypto_scalarmult_base(scalar),
    },
    ristrettoBase: {
      name: 'ristretto255 fixed base',
      ours: (ours) => ours.ristrettoMulBase(scalars),
      peer: () => sodium.crypto_scalarmult_ristretto255_base(scalar),
    },
    fromHash: {
      name: 'ristretto255 from a hash',
      ours: (ours) => ours.ristrettoFromHash(hashes),
      peer: () => sodium.crypto_core_ristretto255_from_hash(hash),
    },
    publicKey: {
      name: 'Ed25519 key',
      ours: (ours) => ours.ed25519PublicKey(scalars),
      peer: () => sodium.crypto_sign_seed_keypair(scalar),
    },
  };
}

export async function batched() {
  const jobs = await batchJobs(COUNT);
  const targeted = [
    { ...jobs.x25519, atLeast: VARIABLE_BASE_TARGET },
    { ...jobs.ristretto, atLeast: VARIABLE_BASE_TARGET },
    { ...jobs.x25519Base, atLeast: 3 },
    { ...jobs.ristrettoBase, atLeast: 3 },
  ];
  const named = [...targeted, jobs.fromHash, jobs.publicKey].map((job) => ({ ...job, name: `${job.name}, batched` }));
  return compare(named, COUNT);
}

export async function single() {
  const jobs = await batchJobs(1);
  const [seed, message] = [randomBytes(32), randomBytes(64)];
  const { publicKey, privateKey } = sodium.crypto_sign_seed_keypair(seed);
  const signature = sodium.crypto_sign_detached(message, privateKey);
  const sign = {
    name: 'Ed25519 signature from a seed',
    ours: (ours) => ours.ed25519Sign(seed, message),
    peer: () => sodium.crypto_sign_detached(message, sodium.crypto_sign_seed_keypair(seed).privateKey),
  };
  const verify = {
    name: 'Ed25519 verification',
    ours: (ours) => ours.ed25519Verify(publicKey, message, signature),
    peer: () => sodium.crypto_sign_verify_detached(signature, message, publicKey),
  };
  const targeted = [jobs.x25519, jobs.publicKey, sign, verify].map((job) => ({ ...job, atLeast: 1.2 }));
  const named = [...targeted, jobs.x25519Base, jobs.ristretto].map((job) => ({ ...job, name: `one ${job.name}` }));
  return compare(named, 1);
}
