// Turns each committed WebAssembly module into what `#wasm/<name>` resolves to (see src-ts/kernels/wasm-source.ts).
import { readFileSync } from 'node:fs';
import { onEachCore } from './build/compile.js';
import { cached, fromRoot, run, writeIfChanged } from './build/files.js';

const WASM2JS = 'node_modules/binaryen/bin/wasm2js';
/** wasm2js is itself WebAssembly, and optimising it takes V8 longer than running it. */
const BASELINE_ONLY = ['--no-wasm-tier-up', '--no-wasm-dynamic-tiering'];
const FEATURES = ['--enable-bulk-memory', '--enable-bulk-memory-opt', '--enable-sign-ext', '--enable-mutable-globals'];

const FIRST_CHARACTER = 35;
const BASE = 89;

/**
 * A byte as one printable character, or as two if it is large. This gzips almost as well as the bytes themselves, and
 * far better than base64, which spells the same bytes three ways and so hides the code's repeats.
 * @param {number} byte
 */
function spell(byte) {
  const digits = byte < BASE ? [byte] : [BASE - 1 + Math.floor(byte / BASE), byte % BASE];
  return String.fromCharCode(...digits.map((digit) => FIRST_CHARACTER + digit));
}

/** @param {string} name */
async function embed(name) {
  const wasm = readFileSync(fromRoot(`wasm/${name}.wasm`));
  const fallback = `export const importJs = () => import('./${name}.fallback.js');\n`;
  writeIfChanged(
    `dist/wasm/${name}.inline.js`,
    `const TEXT = ${JSON.stringify(Array.from(wasm, spell).join(''))};
export function compile() {
  let at = 0;
  const digit = () => TEXT.charCodeAt(at++) - ${FIRST_CHARACTER};
  const byte = (first = digit()) => (first < ${BASE} ? first : (first - ${BASE - 1}) * ${BASE} + digit());
  return WebAssembly.compile(new Uint8Array(${wasm.length}).map(() => byte()));
}
${fallback}`,
  );
  writeIfChanged(`dist/wasm/${name}.wasm`, wasm);
  writeIfChanged(
    `dist/wasm/${name}.workerd.js`,
    `import module from './${name}.wasm';\nexport const compile = async () => module;\n${fallback}`,
  );

  const portable = `wasm/${name}.portable.wasm`;
  const args = [WASM2JS, '-O1', ...FEATURES, portable];
  const js = await cached(`${name}.js`, [...args, readFileSync(fromRoot(portable))], (path) =>
    run(process.execPath, [...BASELINE_ONLY, ...args, '-o', path]),
  );
  writeIfChanged(`dist/wasm/${name}.fallback.js`, readFileSync(js));
}

/** @param {string[]} names */
export const embedModules = (names) => onEachCore(names, embed);
