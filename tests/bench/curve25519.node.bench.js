import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadPrimitives } from 'helix-ot/primitives';
import { run } from '../../scripts/build/files.js';
import { compiler } from '../../scripts/build/native.js';
import { NATIVE, race, speedup } from './measure.js';

const COUNT = 128;
const ROUNDS = 15;

/** Needs libsodium's headers: libsodium-dev on Debian. The peer times itself, so starting it does not count. */
export async function native() {
  const { x25519, x25519Base } = await loadPrimitives({ backend: NATIVE });
  const [scalars, points] = [randomBytes(32 * COUNT), x25519Base(randomBytes(32 * COUNT))];
  const folder = mkdtempSync(join(tmpdir(), 'helix-ot-'));
  try {
    const peer = join(folder, 'peer');
    await run(compiler, ['-O2', 'tests/bench/sodium-x25519.c', '-lsodium', '-o', peer]);
    let [ours, baseline] = [Infinity, Infinity];
    for (let round = 0; round < ROUNDS; round++) {
      const { batch } = await race({ batch: () => x25519(scalars, points) }, { rounds: 1, sampleMs: 20 });
      ours = Math.min(ours, (1000 * batch) / COUNT);
      baseline = Math.min(baseline, Number(await run(peer, [])));
    }
    const against = 'native libsodium';
    return [speedup({ name: `X25519, batched, ${NATIVE}`, unit: 'µs', ours, baseline, against, atLeast: 1.3 })];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
