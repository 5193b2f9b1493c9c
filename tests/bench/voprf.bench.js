import { loadVoprf } from 'helix-ot/voprf';
import { randomBytes } from '../../dist/util/random.js';
import { loadVoprfClient } from '../../dist/voprf/client.js';
import { range } from '../support/range.js';
import { nobleVoprf } from '../voprf/noble.js';
import { cost, NATIVE, race, speedup, TIMED_BACKENDS, tick } from './measure.js';

const BATCH = 1000;
const BATCH_TARGETS = { 'wasm-simd': 20, [NATIVE]: 40 };

/** All three steps of mode `voprf`. */
export async function batch() {
  const inputs = range(BATCH, () => randomBytes(32));
  const { secretKey, publicKey } = (await loadVoprf()).generateKeyPair();
  const roundTrip =
    (voprf, some = inputs) =>
    () => {
      const { blinded, finalize } = voprf.blind(some, { publicKey });
      return finalize(voprf.blindEvaluate(secretKey, blinded));
    };
  // noble takes seconds, so it is warmed up on a small batch and then timed once.
  roundTrip(nobleVoprf('voprf'), inputs.slice(0, 50))();
  const { noble } = await race({ noble: roundTrip(nobleVoprf('voprf')) }, { rounds: 1 });
  const ours = {};
  for (const backend of TIMED_BACKENDS) ours[backend] = roundTrip(await loadVoprf({ backend }));
  const best = await race(ours);
  return TIMED_BACKENDS.map((backend) =>
    speedup({
      name: `RFC 9497, a batch of 1,000 with its proof, ${backend}`,
      unit: 'ms',
      ours: best[backend],
      baseline: noble,
      against: '@noble/curves',
      atLeast: BATCH_TARGETS[backend],
    }),
  );
}

/** What one lookup costs a replica's receiver. The blinds are fixed, so that one evaluation serves every round. */
export async function oneInput() {
  const voprf = await loadVoprf();
  const [{ secretKey, publicKey }, input, blinds] = [voprf.generateKeyPair(), randomBytes(32), randomBytes(64)];
  const contestants = { tick: await tick() };
  for (const backend of TIMED_BACKENDS) {
    const client = await loadVoprfClient(backend);
    const { evaluated, proof } = voprf.blindEvaluate(secretKey, client.blind(input, publicKey, blinds).blinded);
    contestants[backend] = () => client.blind(input, publicKey, blinds).finalize(evaluated, proof);
  }
  const best = await race(contestants, { rounds: 25, sampleMs: 6 });
  return TIMED_BACKENDS.map((backend) =>
    cost({
      name: `Blinding and finalizing one input, ${backend}`,
      unit: 'µs',
      ours: 1000 * best[backend],
      baseline: 1000 * best.tick,
      against: 'a tick',
      atMost: backend === NATIVE ? 3 : undefined,
    }),
  );
}
