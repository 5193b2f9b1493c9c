// How a WebAssembly module is built, for the shipped ones and for the twins that the checks make.
import { join } from 'node:path';
import { entryOf } from '../scripts/build/bindings.js';
import { cached, run } from '../scripts/build/files.js';

/** @import { Module } from '../scripts/build/declarations.js' */

/** @type {{ backend: 'wasm-simd' | 'js', level: string, extension: string }[]} */
export const TARGETS = [
  { backend: 'wasm-simd', level: '-O3', extension: '.wasm' },
  { backend: 'js', level: '-Os', extension: '.portable.wasm' },
];

/** The stack comes first in memory, so overflowing it traps. */
const FLAGS = ['--no-entry', '--stack-first', '--strip-all', '--compress-relocations'];
const DEFAULT_STACK_BYTES = 1 << 17;

/**
 * The kernels need no C library and no JavaScript glue, so Emscripten's linker is called directly.
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<(module: Pick<Module, 'name' | 'kernels' | 'stackBytes'>, objects: string[]) => Promise<string>>}
 *   A function that links a module, and resolves with its path.
 */
export async function linkerOf(env) {
  const linker = join((await run('em-config', ['LLVM_ROOT'], env)).trim(), 'wasm-ld');
  return ({ name, kernels, stackBytes = DEFAULT_STACK_BYTES }, objects) => {
    const exports = ['__stack_high', '__heap_base', ...kernels.map(entryOf)].map((symbol) => `--export=${symbol}`);
    const args = [...FLAGS, `-zstack-size=${stackBytes}`, ...exports, ...objects];
    return cached(`${name}.wasm`, args, (path) => run(linker, [...args, '-o', path], env));
  };
}
