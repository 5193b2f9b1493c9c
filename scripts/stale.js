// Removes what an earlier build made from sources that are gone. tsc never does, and `npm pack` would ship it.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** The entries of dist/ that tsc does not compile from src-ts/. */
const NOT_COMPILED = ['.tsbuildinfo', 'demo', 'wasm'];

/**
 * Removes the generated files of kernel modules other than those named.
 * @param {string} root
 * @param {string[]} names
 */
export function removeStaleModules(root, names) {
  for (const folder of [join(root, 'src-ts/kernels/generated'), join(root, 'dist/wasm')].filter(existsSync)) {
    for (const file of readdirSync(folder)) if (!names.includes(file.split('.')[0])) rmSync(join(folder, file));
  }
}

/**
 * Removes each file and folder of dist/ that has no source in src-ts/.
 * @param {string} root
 * @param {string} [folder] A path inside both.
 */
export function removeStaleOutput(root, folder = '') {
  for (const name of readdirSync(join(root, 'dist', folder))) {
    const path = join(folder, name);
    if (NOT_COMPILED.includes(path)) continue;
    const output = join(root, 'dist', path);
    const source = join(root, 'src-ts', path.replace(/\.(d\.)?(c?)[jt]s$/, '.$2ts'));
    if (!existsSync(source)) rmSync(output, { recursive: true });
    else if (statSync(output).isDirectory()) removeStaleOutput(root, path);
  }
}
