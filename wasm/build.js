// Builds the committed WebAssembly modules: `node wasm/build.js [--check] [module...]`.
// With --check it writes nothing, and fails if a committed module differs from its source by a byte.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { entryOf, generateEntries } from '../scripts/build/bindings.js';
import { BACKEND_FLAGS, compile, kernelSources } from '../scripts/build/compile.js';
import { cached, fromRoot, run, writeIfChanged } from '../scripts/build/files.js';
import { emscriptenEnvironment } from './emscripten.js';

/** The stack comes first in memory, so overflowing it traps. The binding wipes all of it after each call. */
const STACK_BYTES = 1 << 17;
const LINK_FLAGS = [
  '--no-entry',
  '--stack-first',
  `-zstack-size=${STACK_BYTES}`,
  '--strip-all',
  '--compress-relocations',
];
const LAYOUT = ['--export=__stack_high', '--export=__heap_base'];

const { values, positionals } = parseArgs({ options: { check: { type: 'boolean' } }, allowPositionals: true });
const modules = generateEntries().filter(({ name }) => positionals.length === 0 || positionals.includes(name));
const env = await emscriptenEnvironment();
// The kernels need no C library and no JavaScript glue, so Emscripten's linker is called directly.
const linker = join((await run('em-config', ['LLVM_ROOT'], env)).trim(), 'wasm-ld');

/** @type {['wasm-simd' | 'js', string, string][]} */
const targets = [
  ['wasm-simd', '-O3', '.wasm'],
  ['js', '-Os', '.portable.wasm'],
];
for (const [backend, level, extension] of targets) {
  const flags = [level, ...BACKEND_FLAGS[backend]];
  const objects = await compile({ compiler: 'emcc', flags, sources: kernelSources(), env });
  for (const { name, kernels } of modules) {
    const committed = `wasm/${name}${extension}`;
    const exports = kernels.map((kernel) => `--export=${entryOf(kernel)}`);
    const args = [...LINK_FLAGS, ...LAYOUT, ...exports, ...objects];
    const bytes = readFileSync(await cached(`${name}.wasm`, args, (path) => run(linker, [...args, '-o', path], env)));
    if (!values.check) {
      writeIfChanged(committed, bytes);
    } else if (!existsSync(fromRoot(committed)) || !bytes.equals(readFileSync(fromRoot(committed)))) {
      console.error(`${committed} does not match its source: run "npm run build:wasm"`);
      process.exitCode = 1;
    }
  }
}
