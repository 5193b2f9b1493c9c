// Turns each committed WebAssembly module into what `#wasm/<name>` resolves to (see src-ts/kernels/wasm-source.ts).
import { readFileSync } from 'node:fs';
import { onEachCore } from './build/compile.js';
import { fromRoot, isStale, run, writeIfChanged } from './build/files.js';

const WASM2JS = 'node_modules/binaryen/bin/wasm2js';
const FEATURES = ['--enable-bulk-memory', '--enable-bulk-memory-opt', '--enable-sign-ext', '--enable-mutable-globals'];

/** @param {string} name */
async function embed(name) {
  const wasm = readFileSync(fromRoot(`wasm/${name}.wasm`));
  const fallback = `export const importJs = () => import('./${name}.fallback.js');\n`;
  writeIfChanged(
    `dist/wasm/${name}.inline.js`,
    `const BASE64 = '${wasm.toString('base64')}';
export const compile = () => WebAssembly.compile(Uint8Array.from(atob(BASE64), (c) => c.charCodeAt(0)));
${fallback}`,
  );
  writeIfChanged(`dist/wasm/${name}.wasm`, wasm);
  writeIfChanged(
    `dist/wasm/${name}.workerd.js`,
    `import module from './${name}.wasm';\nexport const compile = async () => module;\n${fallback}`,
  );

  const [portable, js] = [`wasm/${name}.portable.wasm`, `dist/wasm/${name}.fallback.js`];
  if (isStale(js, [portable])) await run(process.execPath, [WASM2JS, '-O1', ...FEATURES, portable, '-o', js]);
}

/** @param {string[]} names */
export const embedModules = (names) => onEachCore(names, embed);
