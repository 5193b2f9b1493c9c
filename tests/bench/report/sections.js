// What the report runs. A section is one benchmark, or one module of cells, in one place.

import { callIsolated } from '../isolate.js';
import { NATIVE } from '../measure.js';
import { collectCells } from './collect.js';

/** Where the papers' tables are measured. */
const PLACES = {
  native: { runtime: 'node', backend: NATIVE },
  wasm: { runtime: 'node', backend: 'wasm-simd' },
  chromium: { runtime: 'chromium', backend: 'wasm-simd' },
};

const EVERYWHERE = ['node', 'chromium', 'firefox'];
const BENCHMARK_LIMIT_MS = 240_000;

/** The file, the runtimes and the exports: every benchmark that has a target, or that the page quotes. */
export const BENCHMARKS = [
  ['lookup.node', ['node'], ['helix', 'priority', 'session', 'load', 'receiverMemory']],
  ['replica-lookup.node', ['node'], ['dictionary', 'growth', 'largeTable']],
  ['round-trips.node', ['node'], ['firstRecord']],
  ['shelf.node', ['node'], ['documents', 'oneServer']],
  ['ranges.node', ['node'], ['threeMillion']],
  ['scan.node', ['node'], ['large', 'besideGoogle', 'dictionary', 'receiver']],
  ['replicas.node', ['node'], ['building', 'size', 'buildMemory', 'serverMemory', 'update']],
  ['shards.node', ['node'], ['throughNats', 'shardMemory']],
  ['one-server.node', ['node'], ['answering', 'preparing', 'serverMemory', 'widths', 'besidePeer', 'overLoopback']],
  ['lattice-receiver', EVERYWHERE, ['latticeReceiver']],
  ['core', ['node'], ['helixLarge', 'helixMany', 'priorityLarge', 'priorityMany']],
  ['curve25519', EVERYWHERE, ['batched', 'single']],
  ['curve25519.node', ['node'], ['native']],
  ['avx512.node', ['node'], ['againstAvx2']],
  ['mlkem', EVERYWHERE, ['mlKem768']],
  ['aes', EVERYWHERE, ['ctrInWebAssembly']],
  ['aes', ['node', 'chromium'], ['hashesByBatch', 'ggmTree']],
  ['aes.node', ['node'], ['ctrNatively']],
  ['base-ot', EVERYWHERE, ['masnyRindal']],
  ['extension.node', ['node'], ['twoNativeProcesses', 'receiverInWebAssembly', 'inOneThread', 'memoryOfAStream']],
  ['extension.node', ['chromium'], ['receiverInChromium']],
  ['extension.node', ['firefox'], ['receiverInFirefox']],
  ['products.node', ['node'], ['native', 'inWebAssembly', 'besideRandomOts']],
  ['emp.node', ['node'], ['streamed', 'inOneCall']],
  ['silent.node', ['node'], ['againstEmp', 'receiverInWebAssembly', 'homeConnection', 'byLinkSpeed']],
  ['silent.node', ['chromium'], ['receiverInChromium']],
  ['circuits.node', ['node'], ['comparisonInNode', 'aesInNode', 'shaInNode', 'inTicks', 'bundle']],
  ['circuits.node', ['chromium'], ['comparisonInChromium', 'aesInChromium', 'shaInChromium']],
  ['prf', EVERYWHERE, ['evaluation', 'twoParty']],
  ['voprf', ['node', 'chromium'], ['batch', 'oneInput']],
  ['voprf.node', ['node'], ['server']],
  ['contacts.node', ['node'], ['discovery']],
  ['bundle.node', ['node'], ['receiver']],
  ['peers', ['node', 'chromium'], ['dalek', 'rustCrypto']],
  ['growth.node', ['node'], ['decks', 'keyedTables', 'extension']],
];

/** A benchmark that needs Node starts there, and opens its browser itself. */
const benchmark = (file, runtime, name) => ({
  name: `${file.split('.')[0]}/${name}`,
  place: runtime,
  runtime,
  small: ['aes', 'curve25519'].includes(file),
  async run() {
    const url = new URL(`../${file}.bench.js`, import.meta.url);
    const signal = AbortSignal.timeout(BENCHMARK_LIMIT_MS);
    return { rows: await callIsolated(file.endsWith('.node') ? 'node' : runtime, url, { name, signal }) };
  },
});

const tables = (name) =>
  Object.entries(PLACES).map(([place, { runtime, backend }]) => ({
    name: `papers/${name}`,
    place,
    runtime,
    small: true,
    run: (options) => collectCells(runtime, new URL(`cells/${name}.js`, import.meta.url), { backend, ...options }),
  }));

export const SECTIONS = [
  ...BENCHMARKS.flatMap(([file, runtimes, names]) =>
    names.flatMap((name) => runtimes.map((runtime) => benchmark(file, runtime, name))),
  ),
  ...['dark-matter', 'base-ot', 'helix', 'extension', 'largest'].flatMap(tables),
];
