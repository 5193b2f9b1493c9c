// Two-party circuits against emp-wasm, and against the tick.
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { root } from '../../scripts/build/files.js';
import { aes128, comparison, sha256 } from '../2pc/circuits.js';
import { afterPrecompute, raceEmp, semiHonest } from './circuit-races.js';
import { callIsolated } from './isolate.js';
import { cost, NATIVE, speedup } from './measure.js';

const PLACES = { node: 'Node', chromium: 'Chromium' };

/** Its default is its protocol for any number of parties. The one for two fails on SHA-256, with "FEQ error". */
const EMP_MODES = { auto: 'emp-wasm', '2pc': "emp-wasm, mode '2pc'" };

function raceIn(runtime, argument) {
  if (runtime === 'node') return raceEmp(argument);
  const url = new URL('circuit-races.js', import.meta.url);
  return callIsolated(runtime, url, { name: 'raceEmp', argument, signal: AbortSignal.timeout(200_000) });
}

async function sessions(runtime, work, { old: text }, { atLeast, atMost, modes = Object.keys(EMP_MODES) }) {
  const { ms, bytes } = await raceIn(runtime, { text, modes, rounds: 3 });
  return modes.flatMap((mode) => {
    const against = EMP_MODES[mode];
    const targets = mode === 'auto' ? { atLeast, atMost } : {};
    const time = { name: `${work}, in ${PLACES[runtime]}`, unit: 'ms', ours: ms.ours, baseline: ms[mode], against };
    const traffic = {
      name: `${work}, traffic`,
      unit: 'KB',
      ours: bytes.ours / 1e3,
      baseline: bytes[mode] / 1e3,
      against,
    };
    const rows = [speedup({ ...time, atLeast: targets.atLeast }), cost({ ...traffic, atMost: targets.atMost })];
    return runtime === 'node' ? rows : rows.slice(0, 1);
  });
}

const comparing = (runtime) => () => sessions(runtime, 'Comparing two 32-bit numbers', comparison(32), { atLeast: 15 });
const encrypting = (runtime) => () => sessions(runtime, 'AES-128', aes128(), { atLeast: 10, atMost: 0.4 });
const hashing = (runtime) => () =>
  sessions(runtime, 'SHA-256', sha256(), { atLeast: 10, atMost: 0.4, modes: ['auto'] });

export const comparisonInNode = comparing('node');
export const aesInNode = encrypting('node');
export const shaInNode = hashing('node');
export const comparisonInChromium = comparing('chromium');
export const aesInChromium = encrypting('chromium');
export const shaInChromium = hashing('chromium');

const TICK = 'one libsodium.js X25519';

export async function inTicks() {
  const { run, tick } = await afterPrecompute({ text: aes128().fashion });
  const rows = [
    cost({ name: 'AES-128 after `precompute`', unit: 'ms', ours: run, baseline: tick, against: TICK, atMost: 100 }),
  ];
  // Fifty rounds nearly fill a chunk, so that a run's first messages count for little.
  const text = aes128(50).fashion;
  for (const [backend, place, atLeast] of [
    ['wasm-simd', 'in WebAssembly', 300],
    [NATIVE, 'natively', 2000],
  ]) {
    const ms = await semiHonest({ text, backend });
    for (const role of ['garbler', 'evaluator']) {
      const sides = { ours: (1e6 * ms[role]) / ms.ands, baseline: 1e6 * ms.tick, against: TICK };
      rows.push(speedup({ name: `A semi-honest AND of AES at the ${role}, ${place}`, unit: 'ns', ...sides, atLeast }));
    }
  }
  return rows;
}

/** Minified and gzipped, with the WebAssembly. Of what loads on demand, it counts the files that `isLoaded` picks. */
async function download(entry, isLoaded) {
  const options = { bundle: true, minify: true, splitting: true, format: 'esm', outdir: '.', write: false };
  const { metafile, outputFiles } = await build({
    ...options,
    absWorkingDir: root,
    entryPoints: [entry],
    metafile: true,
    external: ['node:*'],
  });
  const loaded = new Set(
    Object.keys(metafile.outputs).filter((name) => isLoaded(metafile.outputs[name].entryPoint ?? '')),
  );
  for (const name of loaded) {
    for (const { path, kind } of metafile.outputs[name].imports) if (kind !== 'dynamic-import') loaded.add(path);
  }
  const files = outputFiles.filter(({ path }) => loaded.has(path.slice(root.length)));
  return files.reduce((sum, { contents }) => sum + gzipSync(contents).length / 1000, 0);
}

export async function bundle() {
  const ours = await download('helix-ot/2pc', (entry) => entry.endsWith('dist/2pc.js'));
  const baseline = await download('emp-wasm', (entry) => entry.endsWith('index.js'));
  return [
    cost({ name: 'The bundle, minified and gzipped', unit: 'KB', ours, baseline, against: 'emp-wasm', atMost: 0.25 }),
  ];
}
