import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { loadAesKernels } from '../../dist/kernels/generated/aes.js';
import { aesPrimitives } from '../../dist/primitives/aes.js';
import { NATIVE, race, speedup } from './measure.js';

const BYTES = 1 << 18;

/** `openssl speed` encrypts a reused buffer, which Node's own OpenSSL cannot be asked to do. */
function opensslNanosecondsPerBlock() {
  const options = ['speed', '-mr', '-elapsed', '-seconds', '1', '-bytes', `${BYTES}`, '-evp', 'aes-128-ctr'];
  const report = execFileSync('openssl', options, { encoding: 'utf8', stdio: 'pipe' });
  return 16e9 / Number(/^\+F:.*:([\d.]+)$/m.exec(report)[1]);
}

export async function ctrNatively() {
  const { aesCtr } = aesPrimitives(await loadAesKernels(NATIVE));
  const [key, counter, data] = [randomBytes(16), randomBytes(16), new Uint8Array(BYTES)];
  let [ours, baseline] = [Infinity, Infinity];
  for (let round = 0; round < 2; round++) {
    const best = await race({ ours: () => aesCtr(key, counter, data, data) }, { rounds: 1, sampleMs: 300 });
    ours = Math.min(ours, (best.ours * 1e6) / (BYTES / 16));
    baseline = Math.min(baseline, opensslNanosecondsPerBlock());
  }
  const name = `AES-128-CTR, 256 KiB, ${NATIVE}`;
  return [speedup({ name, unit: 'ns/block', ours, baseline, against: 'openssl speed', atLeast: 0.9 })];
}
