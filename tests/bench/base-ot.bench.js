// 128 base OTs with both parties on one thread, against the same protocols on libsodium.js.
import { channelPair } from 'helix-ot/ot';
import { someChoices, start } from '../ot/base/support.js';
import { NATIVE, race, speedup, TIMED_BACKENDS } from './measure.js';

const choices = someChoices(128);
const TARGETS = { 'wasm-simd': 2.5, [NATIVE]: 6 };

async function compare(protocol, { against = protocol, targets = {} } = {}) {
  const reference = await import('../ot/base/reference.js');
  const contestants = {
    libsodium() {
      const [a, b] = channelPair();
      const options = { protocol: against };
      return Promise.all([reference.send(a, choices.length, options), reference.receive(b, choices, options)]);
    },
  };
  for (const backend of TIMED_BACKENDS) contestants[backend] = () => Promise.all(start(choices, { protocol, backend }));
  const best = await race(contestants);
  return TIMED_BACKENDS.map((backend) =>
    speedup({
      name: `128 ${protocol} OTs, ${backend}`,
      unit: 'ms',
      ours: best[backend],
      baseline: best.libsodium,
      against: `${against} on libsodium.js`,
      atLeast: targets[backend],
    }),
  );
}

export const masnyRindal = () => compare('masny-rindal', { targets: TARGETS });
export const chouOrlandi = () => compare('chou-orlandi');
export const naorPinkas = () => compare('naor-pinkas');
/** libsodium.js has no arithmetic on ML-KEM keys, so the baseline is the default protocol. */
export const mlKem = () => compare('masny-rindal-mlkem', { against: 'masny-rindal' });
