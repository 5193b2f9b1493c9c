// Builds the committed WebAssembly modules: `node wasm/build.js [--check] [module...]`.
// With --check it writes nothing, and fails if a committed module differs from its source by a byte.
import { existsSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { generateEntries } from '../scripts/build/bindings.js';
import { BACKEND_FLAGS, compile, kernelSources } from '../scripts/build/compile.js';
import { fromRoot, writeIfChanged } from '../scripts/build/files.js';
import { emscriptenEnvironment } from './emscripten.js';
import { linkerOf, TARGETS } from './link.js';

const { values, positionals } = parseArgs({ options: { check: { type: 'boolean' } }, allowPositionals: true });
const modules = generateEntries().filter(({ name }) => positionals.length === 0 || positionals.includes(name));
const env = await emscriptenEnvironment();
const link = await linkerOf(env);

for (const { backend, level, extension } of TARGETS) {
  const flags = [level, ...BACKEND_FLAGS[backend]];
  const objects = await compile({ compiler: 'emcc', flags, sources: kernelSources(), env });
  for (const module of modules) {
    const committed = `wasm/${module.name}${extension}`;
    const bytes = readFileSync(await link(module, objects));
    if (!values.check) {
      writeIfChanged(committed, bytes);
    } else if (!existsSync(fromRoot(committed)) || !bytes.equals(readFileSync(fromRoot(committed)))) {
      console.error(`${committed} does not match its source: run "npm run build:wasm"`);
      process.exitCode = 1;
    }
  }
}
