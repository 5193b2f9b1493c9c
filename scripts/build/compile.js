// Compiles the kernels for one target, a file on each core, skipping the objects that are up to date.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { isAbsolute } from 'node:path';
import { ENTRIES } from './bindings.js';
import { fromRoot, isStale, listFiles, run, writeIfChanged } from './files.js';

export const COMMON_FLAGS = ['-std=gnu11', '-Isrc-c', '-Wall', '-Wextra', '-fno-strict-aliasing'];

/** What each back end adds to the common flags. `js` is the portable code, built as WebAssembly for wasm2js. */
export const BACKEND_FLAGS = {
  x86: ['-DHX_BACKEND_X86', '-mavx2', '-mbmi', '-mbmi2', '-maes', '-mpclmul', '-mpopcnt'],
  portable: [],
  'wasm-simd': ['-DHX_BACKEND_WASM_SIMD', '-msimd128', '-mbulk-memory'],
  js: ['-mbulk-memory', '-mno-nontrapping-fptoint'],
};

/** Every kernel and its checked entry, without the Node-API binding. */
export const kernelSources = () => [...listFiles('src-c', /^(?!src-c\/bindings).*\.c$/), ENTRIES];

/**
 * Runs a job on each item, as many at once as there are cores.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Promise<unknown>} job
 */
export async function onEachCore(items, job) {
  const queue = items.values();
  const work = async () => {
    for (const item of queue) await job(item);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
}

/**
 * The project's files that the compiler read for an object.
 * @param {string} object
 */
function inputsOf(object) {
  const list = fromRoot(`${object}.d`);
  if (!existsSync(list)) return [`${object}.d`];
  return (readFileSync(list, 'utf8').match(/\S+\.[ch]\b/g) ?? []).filter((path) => !isAbsolute(path));
}

/**
 * @param {{ folder: string, compiler: string, flags: string[], sources: string[], env?: NodeJS.ProcessEnv }} target
 * @returns {Promise<string[]>} The objects, in the order of their sources.
 */
export async function compile({ folder, compiler, flags, sources, env }) {
  const settings = `${folder}/settings`;
  writeIfChanged(settings, [compiler, ...COMMON_FLAGS, ...flags].join(' '));
  /** @param {string} source */
  const objectOf = (source) => `${folder}/${source.replaceAll('/', '-')}.o`;
  await onEachCore(sources, async (source) => {
    const object = objectOf(source);
    if (!isStale(object, [settings, ...inputsOf(object)])) return;
    await run(compiler, [...COMMON_FLAGS, ...flags, '-MMD', '-MF', `${object}.d`, '-c', source, '-o', object], env);
  });
  return sources.map(objectOf);
}
