// The released commit, built from the history, so that tests can run it against today's code.
// It imports today's node_modules, where rate-limiter-flexible is kept for it alone.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { cached, root, run } from '../../scripts/build/files.js';
import { lacks } from '../support/requires.js';

const COMMIT = '270bfb3';
const ENTRY_POINTS = `
  export * from './src-ts/index.ts';
  export * as server from './src-ts/server.ts';
  export * as ot from './src-ts/ot.ts';
  export * as prf from './src-ts/prf.ts';`;

const inHistory = spawnSync('git', ['cat-file', '-e', `${COMMIT}^{commit}`], { cwd: root }).status === 0;

/** For `describe.skipIf(lacksRelease())`. */
export const lacksRelease = () => lacks(inHistory, `a git clone that has commit ${COMMIT}`);

/** Gives the release its own committed WebAssembly and no native addon, so that no C has to be compiled. */
const committedKernels = (folder) => ({
  name: 'committed kernels',
  setup(bundler) {
    const source = (path) => () => ({ path: join(folder, 'src-ts', path) });
    bundler.onResolve({ filter: /^#native$/ }, source('kernels/native-absent.ts'));
    bundler.onResolve({ filter: /^#websocket$/ }, source('channel/dial-node.ts'));
    bundler.onResolve({ filter: /^#wasm\// }, ({ path }) => ({ path: path.slice(1), namespace: 'wasm' }));
    bundler.onLoad({ filter: /./, namespace: 'wasm' }, ({ path }) => {
      const base64 = readFileSync(join(folder, `${path}.wasm`), 'base64');
      return { contents: `export const compile = () => WebAssembly.compile(Buffer.from('${base64}', 'base64'));` };
    });
  },
});

async function bundle(outfile) {
  const folder = mkdtempSync(join(tmpdir(), 'helix-ot-release-'));
  try {
    const archive = join(folder, 'release.tar');
    await run('git', ['archive', '-o', archive, COMMIT, 'package.json', 'scripts', 'src-c', 'src-ts', 'wasm']);
    await run('tar', ['-xf', archive, '-C', folder]);
    const generate = `const { generateEntries, generateTypes } = await import(process.argv[1]);
      generateTypes(generateEntries());`;
    const bindings = pathToFileURL(join(folder, 'scripts/build/bindings.js')).href;
    await run(process.execPath, ['--input-type=module', '-e', generate, bindings]);
    await build({
      stdin: { contents: ENTRY_POINTS, resolveDir: folder },
      plugins: [committedKernels(folder)],
      outfile,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      target: 'es2022',
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The release's `helix-ot`, with its other entry points as `server`, `ot` and `prf`. It is built once, and cached. */
export async function loadRelease() {
  return import(await cached('release.mjs', [readFileSync(new URL(import.meta.url))], bundle));
}
