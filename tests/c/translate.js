// Turns WebAssembly into C with wasm2c, and builds the modules that only the checks need.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { entryOf } from '../../scripts/build/bindings.js';
import { BACKEND_FLAGS, compile, textsOf } from '../../scripts/build/compile.js';
import { cached, fromRoot, run } from '../../scripts/build/files.js';
import { emscriptenEnvironment } from '../../wasm/emscripten.js';
import { linkerOf } from '../../wasm/link.js';
import { ENTRIES, generate, SOURCES, WORK } from './harness.js';

/** Debian 12's wasm2c has no SIMD. */
const WABT_VERSION = '1.0.40';
const WABT = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'helix-ot', `wabt-${WABT_VERSION}`);

const FLAGS = ['-O1', '-w', '-mavx2', '-DWASM_RT_USE_MMAP=0', '-Isrc-c', '-Itests/c'];

export async function installWabt() {
  if (existsSync(join(WABT, 'bin', 'wasm2c'))) return;
  await run('micromamba', ['create', '-y', '-p', WABT, '-c', 'conda-forge', `wabt=${WABT_VERSION}`]);
}

/** @returns {Promise<string>} The module in C, with its header in place. */
export async function translate(name, wasm) {
  const file = generate(`wasm/${name}/m.wasm`, readFileSync(wasm));
  const [source, header] = ['c', 'h'].map((extension) => fromRoot(WORK, `wasm/${name}/m.${extension}`));
  await run(join(WABT, 'bin', 'wasm2c'), [file, '-n', 'm', '-o', source]);
  return readFileSync(source, 'utf8').replace('#include "m.h"', () => readFileSync(header, 'utf8'));
}

/**
 * gcc may turn a module's branch or select into a conditional move, which valgrind ignores, so each condition first
 * decides a jump that no compiler can remove. valgrind ignores a division too, so it is asked about the operands.
 */
const JUMP_ON = '#define JUMP_ON(x) __asm__ volatile("test %0, %0; jz 1f; nop; 1:" : : "r"(x) : "cc")';
const withChecks = (code) =>
  code
    .replace(/^static \w+ w2c_m_/gm, '__attribute__((noipa)) $&') // Or entries.supp would cover an inlined kernel.
    .replace(
      /^ +var_\w+ = \w*(?:DIV|REM)_[US]\((\w+), (\w+)\);/gm,
      'VALGRIND_CHECK_VALUE_IS_DEFINED($1); VALGRIND_CHECK_VALUE_IS_DEFINED($2); $&',
    )
    .replace(/^ +(?:if \(|switch \(|var_\w+ = )(var_i\d+)(?:\)| \?)/gm, 'JUMP_ON($1); $&');

/** Builds replay.c around a translated module. */
export function replayerOf(name, code, kernels) {
  const rows = kernels.map(
    (k) => `{"${k.name}", "${k.parameters.map(({ kind }) => kind).join('')}", 0, call_${k.name}}`,
  );
  const text = [
    '#include <valgrind/memcheck.h>',
    JUMP_ON,
    withChecks(code),
    code.includes('w2c_env_hx_declassify') ? '#define DECLASSIFIES' : '',
    '#include "wasm_host.h"',
    ...kernels.map(
      (k) => `static int32_t call_${k.name}(const hx_argument *_) { return w2c_m_${entryOf(k)}(&instance, slots); }`,
    ),
    `const hx_entry hx_entries[] = {${rows}};`,
    `const size_t hx_entry_count = ${kernels.length};`,
  ].join('\n');
  const runtime = ['impl', 'mem-impl'].map((part) => join(WABT, `share/wabt/wasm2c/wasm-rt-${part}.c`));
  const source = generate(`wasm/${name}/replayer.c`, text);
  const args = [...FLAGS, `-I${WABT}/include`, source, 'tests/c/replay.c', ...runtime, '-lm'];
  const inputs = [text, ...args, ...textsOf('tests/c/wasm_host.h'), ...textsOf('tests/c/replay.c')];
  return cached('replayer', inputs, (path) => run('gcc', [...args, '-o', path]));
}

/**
 * Builds some kernels, real or planted, as wasm/build.js does, except that HX_DECLASSIFY calls the host. A source that
 * does not use it gives the very object that is shipped.
 */
export async function buildTwin(kernels, { backend, level }) {
  const env = await emscriptenEnvironment();
  const flags = [level, ...BACKEND_FLAGS[backend]];
  const declassifies = (source) => textsOf(source).some((text) => /^ .*HX_DECLASSIFY\(/m.test(text));
  const objects = [
    ...(await compile({
      compiler: 'emcc',
      env,
      flags,
      sources: [...SOURCES, ENTRIES].filter((s) => !declassifies(s)),
    })),
    ...(await compile({
      compiler: 'emcc',
      env,
      flags: [...flags, '-DHX_TRACK_SECRETS', '-Itests/c/declassify'],
      sources: SOURCES.filter(declassifies),
    })),
  ];
  return (await linkerOf(env))({ name: 'twin', kernels }, objects);
}
