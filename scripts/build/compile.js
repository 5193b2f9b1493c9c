// Compiles the kernels for one target, a file on each core, reusing the objects whose source is unchanged.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, dirname } from 'node:path';
import { ENTRIES } from './bindings.js';
import { cached, fromRoot, listFiles, run } from './files.js';

export const COMMON_FLAGS = ['-std=gnu11', '-Isrc-c', '-Wall', '-Wextra', '-fno-strict-aliasing'];

const X86_FLAGS = ['-DHX_BACKEND_X86', '-mavx2', '-mbmi', '-mbmi2', '-maes', '-mpclmul', '-mpopcnt'];
const AVX512_FLAGS = ['f', 'bw', 'dq', 'vl', 'ifma', 'vbmi', 'vbmi2', 'vnni'].map((part) => `-mavx512${part}`);

/** The sources whose vectors have 64 bytes on `avx512`. The others keep 32, which suits their short items. */
const WIDE_SOURCES =
  /^src-c\/(lattice\/|mlkem\/|backend\/aesni|chacha\/|deck\/(deal|tag)|extension\/(check|rows)|replica\/rows_gfni|silent\/(check|trees)|transfer\/flat)/;

/** The sources that are built for size in WebAssembly. A page downloads them, and unrolling makes them no faster. */
const SMALL_SOURCES = /^src-c\/(deck\/(feistel|filter|open|order|tag)|keyed\/key|keccak\/shake|aes\/ctr)\.c$/;

/**
 * What each back end adds to the common flags. `js` is the portable code, built as WebAssembly for wasm2js.
 * src-c/backend/cpu.c must check for every instruction that a native back end's flags allow.
 */
export const BACKEND_FLAGS = {
  avx512: [...X86_FLAGS, '-DHX_BACKEND_AVX512', ...AVX512_FLAGS, '-mfma', '-mgfni', '-mvaes', '-mvpclmulqdq'],
  x86: X86_FLAGS,
  neon: ['-DHX_BACKEND_NEON', '-march=armv8-a+crypto'],
  portable: [],
  'wasm-simd': ['-DHX_BACKEND_WASM_SIMD', '-msimd128', '-mbulk-memory'],
  js: ['-mbulk-memory', '-mno-nontrapping-fptoint'],
};

/**
 * A target's flags, and what one source adds to them.
 * @param {string} source
 * @param {string[]} flags
 */
export function flagsOf(source, flags) {
  if (flags.includes('-DHX_BACKEND_AVX512') && WIDE_SOURCES.test(source)) return [...flags, '-DHX_WIDE_VECTORS'];
  if (flags.includes('-DHX_BACKEND_WASM_SIMD') && SMALL_SOURCES.test(source)) return [...flags, '-Os'];
  return flags;
}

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
 * The text of a source file, and of every project header that it reaches.
 * @param {string} source
 */
export function textsOf(source) {
  const paths = new Set([source]);
  const texts = [];
  for (const path of paths) {
    const text = readFileSync(fromRoot(path), 'utf8');
    texts.push(text);
    for (const [, header] of text.matchAll(/^#include "(.+)"/gm)) {
      const found = [`${dirname(path)}/${header}`, `src-c/${header}`].find((place) => existsSync(fromRoot(place)));
      if (found) paths.add(found);
    }
  }
  return texts;
}

/**
 * @param {{ compiler: string, flags: string[], sources: string[], env?: NodeJS.ProcessEnv }} target
 * @returns {Promise<string[]>} The objects, in the order of their sources.
 */
export async function compile({ compiler, flags, sources, env }) {
  const version = await run(compiler, ['--version'], env);
  /** @type {string[]} */
  const objects = [];
  await onEachCore([...sources.entries()], async ([i, source]) => {
    const args = [...COMMON_FLAGS, ...flagsOf(source, flags)];
    objects[i] = await cached(`${basename(source)}.o`, [version, ...args, source, ...textsOf(source)], (object) =>
      run(compiler, [...args, '-c', source, '-o', object], env),
    );
  });
  return objects;
}
