// Builds the Rust peers into build/peers: `node tests/peers/build.js`. Where the Rust on PATH has no wasm32
// target, it installs one from conda-forge. That and cargo's output stay in a cache outside the checkout.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fromRoot, run, writeIfChanged } from '../../scripts/build/files.js';

const VERSION = '1.96.0';
const TARGET = 'wasm32-unknown-unknown';
const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'helix-ot');

async function rustEnvironment() {
  const libraries = await run('rustc', ['--print', 'target-libdir', '--target', TARGET]).catch(() => '');
  if (existsSync(libraries.trim())) return process.env;

  const prefix = join(cache, `rust-${VERSION}`);
  if (!existsSync(join(prefix, 'lib', 'rustlib', TARGET))) {
    console.error(`Installing Rust ${VERSION} with micromamba into ${prefix}`);
    const packages = [`rust=${VERSION}`, `rust-std-${TARGET}=${VERSION}`];
    await run('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', ...packages]);
  }
  return { ...process.env, PATH: join(prefix, 'bin') + delimiter + process.env.PATH };
}

const output = join(cache, 'peers-target');
const env = {
  ...(await rustEnvironment()),
  CARGO_TARGET_DIR: output,
  CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: '-C target-feature=+simd128',
};
const cargo = (command, ...args) =>
  run('cargo', [command, '--quiet', '--locked', '--manifest-path', 'tests/peers/Cargo.toml', ...args], env);

await cargo('build', '--release', '--target', TARGET);
await cargo('run', '--package', 'bindgen', '--', join(output, TARGET, 'release', 'peers.wasm'), 'build/peers');

// The module goes inside a script, which Node and a bundled page then load in the same way.
writeIfChanged(
  'build/peers/index.js',
  `import start, * as peers from './peers.js';
const base64 = '${readFileSync(fromRoot('build/peers/peers_bg.wasm'), 'base64')}';
export const load = () => start({ module_or_path: Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)) }).then(() => peers);
`,
);
