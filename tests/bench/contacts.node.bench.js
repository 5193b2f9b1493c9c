import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { isDeepStrictEqual } from 'node:util';
import { loadVoprf } from 'helix-ot/voprf';
import { discover, publishTags } from '../../demo/examples/contacts/discovery.js';
import { range } from '../support/range.js';
import { race, speedup, TIMED_BACKENDS } from './measure.js';

const SCALE = 'BENCH_QUICK' in process.env ? 10 : 1000;

/** The false-positive rate of the example's 8-byte tags is below this, for a whole request. */
const FALSE_POSITIVES = 1e-9;

const phone = (i) => `+1555${String(i).padStart(7, '0')}`;

/** The peer has a package of its own, since one of its dependencies has an install script that downloads a program. */
function loadPeer() {
  const folder = new URL('psi/', import.meta.url);
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: folder });
  return createRequire(folder)('@openmined/psi.js')();
}

/** Each contestant does a whole run: a key, the server's set-up, and one client's discovery. */
export async function discovery() {
  const members = range(100 * SCALE, (i) => phone(2 * i));
  const contacts = range(SCALE, (i) => phone(7 * i));
  const expected = contacts.filter((_, i) => i % 2 === 0);
  function check(found) {
    if (!isDeepStrictEqual(found, expected)) throw new Error('the wrong contacts were found');
  }

  const psi = await loadPeer();
  function peer() {
    const [server, client] = [psi.server.createWithNewKey(true), psi.client.createWithNewKey(true)];
    const setup = server.createSetupMessage(FALSE_POSITIVES, contacts.length, members);
    const found = client.getIntersection(setup, server.processRequest(client.createRequest(contacts)));
    check(found.sort((a, b) => a - b).map((i) => contacts[i]));
  }

  const contestants = { peer };
  const client = await loadVoprf({ backend: 'wasm-simd' });
  for (const backend of TIMED_BACKENDS) {
    const server = await loadVoprf({ backend });
    contestants[backend] = async () => {
      const { secretKey, publicKey } = server.generateKeyPair();
      const tags = new Set(publishTags(server, secretKey, members));
      check(
        await discover(client, { publicKey, tags }, contacts, (blinded) => server.blindEvaluate(secretKey, blinded)),
      );
    };
  }
  const best = await race(contestants, { rounds: 1 }); // Each run takes seconds.
  return TIMED_BACKENDS.map((backend) =>
    speedup({
      name: `Contact discovery, 1,000 against 100,000, ${backend}`,
      unit: 's',
      ours: best[backend] / 1000,
      baseline: best.peer / 1000,
      against: '@openmined/psi.js',
      atLeast: 7,
    }),
  );
}
