import { randomBytes } from '../../dist/util/random.js';
import { loadVoprfClient } from '../../dist/voprf/client.js';
import { loadVoprfServer } from '../../dist/voprf/server.js';
import { range } from '../support/range.js';
import { cost, NATIVE, race, speedup, tick } from './measure.js';

const RECEIVERS = 32;
const KEYS = 512;

/** What a replica costs its sender and its builder, natively, on one thread. */
export async function server() {
  const [client, key] = [await loadVoprfClient(), (await loadVoprfServer(NATIVE)).generateKey()];
  const requests = range(RECEIVERS, () => client.blind(randomBytes(32), key.publicKey).blinded);
  const inputs = randomBytes(32 * KEYS);
  const best = await race(
    {
      tick: await tick(),
      alone: () => key.blindEvaluate(requests[0]),
      together: () => Promise.all(requests.map((blinded) => key.blindEvaluate(blinded))),
      direct: () => key.evaluate(inputs),
    },
    { rounds: 25, sampleMs: 6 },
  );
  const row = (name, ms) => ({ name, unit: 'µs', ours: 1000 * ms, baseline: 1000 * best.tick, against: 'a tick' });
  return [
    cost(row('One input with its proof, alone', best.alone)),
    cost({ ...row(`One input with its proof, among ${RECEIVERS} receivers`, best.together / RECEIVERS), atMost: 2 }),
    speedup({ ...row('Direct evaluation of one input, batched', best.direct / KEYS), atLeast: 4 }),
  ];
}
