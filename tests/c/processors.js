// Checks with other compilers, and on other processors, which qemu supplies.
import { BACKEND_FLAGS, compile } from '../../scripts/build/compile.js';
import { run } from '../../scripts/build/files.js';
import { addonFlags } from '../../scripts/build/native.js';
import { SCRATCH } from './exceptions.js';
import { attempt, ENTRIES, link, report, reportFindings, SOURCES } from './harness.js';

const ARM = { compiler: 'aarch64-linux-gnu-gcc', emulator: 'qemu-aarch64' };

/** Builds whose every output must match that of gcc's `x86`. GCC 11 is the oldest compiler that is supported. */
export const OTHER_BUILDS = [
  { name: 'gcc avx512', compiler: 'cc', backend: 'avx512' },
  { name: 'gcc-11 avx512', compiler: 'gcc-11', backend: 'avx512' },
  { name: 'clang avx512', compiler: 'clang', backend: 'avx512' },
  { name: 'gcc-11 x86', compiler: 'gcc-11', backend: 'x86' },
  { name: 'gcc-11 portable', compiler: 'gcc-11', backend: 'portable' },
  { name: 'arm neon', ...ARM, backend: 'neon' },
  { name: 'arm portable', ...ARM, backend: 'portable' },
];

/** The extensions that a compiler's flags allow, by qemu's names, from the macros that the flags define. */
async function extensionsAllowedBy(flags, compiler = 'gcc') {
  const macros = async (extra) =>
    (await run(compiler, [...extra, '-dM', '-E', '-xc', '/dev/null'])).match(/(?<=#define __)[A-Z0-9_]+(?=__ 1$)/gm);
  const baseline = await macros([]);
  const renamed = { BMI: 'bmi1', PCLMUL: 'pclmulqdq', CRC32: 'sse4_2' };
  const added = (await macros(flags)).filter((macro) => !baseline.includes(macro));
  return [...new Set(added.map((macro) => renamed[macro] ?? macro.toLowerCase()))].sort();
}

const FEATURES = ['tests/c/features.c', 'src-c/backend/cpu.c'];
const AVX512_BIT = 8;

/** Each compiler's flags imply extensions of their own. Those of `x86` have been taken away under qemu. */
async function checkAvx512Detection() {
  const flags = ['-O3', '-include', 'tests/c/all_but_one.h'];
  const program = await link('gcc', await compile({ compiler: 'gcc', flags, sources: FEATURES }));
  const runsWithout = async (HIDDEN) => Number(await run(program, [], { HIDDEN })) & AVX512_BIT;
  const extensions = new Set();
  for (const compiler of ['gcc', 'clang']) {
    const [wide, narrow] = await Promise.all(
      ['avx512', 'x86'].map((name) => extensionsAllowedBy(BACKEND_FLAGS[name], compiler)),
    );
    for (const extension of wide)
      if (!narrow.includes(extension) && !extension.startsWith('fp_fast')) extensions.add(extension);
  }
  const faults = (await runsWithout('')) ? [] : ['a processor with all of them is refused'];
  for (const extension of [...extensions, 'avx2']) {
    if (await runsWithout(extension)) faults.push(`a processor without ${extension} is accepted`);
  }
  report(`the avx512 back end is refused without x86, or any one of ${[...extensions].join(', ')}`, faults);
}

/** qemu stops a program at its first instruction of AVX-512. */
async function checkFallback() {
  const script = `
    const { loadPrimitives } = await import('./dist/primitives.js');
    const { backend, x25519Base } = await loadPrimitives();
    x25519Base(new Uint8Array(8 * 32));
    console.log(backend, await loadPrimitives({ backend: 'avx512' }).catch(({ code }) => code));`;
  const args = ['-cpu', 'Haswell', process.execPath, '--input-type=module', '-e', script];
  const { stdout, stderr } = await attempt('qemu-x86_64', args, { HELIX_OT_BACKEND: '' });
  const faults = stdout === 'x86 UNSUPPORTED\n' ? [] : [stdout + stderr];
  report('on a processor without AVX-512, the package runs on x86 and refuses avx512', faults);
}

export async function checkDetection() {
  const program = await link('gcc', await compile({ compiler: 'gcc', flags: ['-O3'], sources: FEATURES }));
  async function runsX86(cpu) {
    // The C library must not crash first, on a mix of extensions that it does not expect.
    const env = { GLIBC_TUNABLES: 'glibc.cpu.hwcaps=-AVX2,-SSE4_2,-SSE4_1,-SSSE3' };
    const { error, stdout } = await attempt('qemu-x86_64', ['-cpu', cpu, program], env);
    if (error) throw error;
    return (Number(stdout) & 1) === 1;
  }
  const extensions = await extensionsAllowedBy(BACKEND_FLAGS.x86);
  const faults = (await runsX86('Haswell')) ? [] : ['a processor with all of them is refused'];
  for (const extension of extensions) {
    if (await runsX86(`Haswell,-${extension}`)) faults.push(`a processor without ${extension} is accepted`);
  }
  report(`the x86 back end is refused without any one of ${extensions.join(', ')}`, faults);

  await checkAvx512Detection();
  await checkFallback();

  const forArm = await link(ARM.compiler, [
    '-static',
    ...(await compile({ ...ARM, flags: ['-O3'], sources: FEATURES })),
  ]);
  const features = await run(ARM.emulator, ['-cpu', 'neoverse-n1', forArm]);
  report("an ARM server's processor is given the neon back end", features === '4' ? [] : [`it has ${features}`]);
}

/** Replays the calls on a build with the addon's flags. For each it gives the status, then each argument's digest. */
async function resultsOf({ compiler, backend, emulator }, calls) {
  const sources = [...SOURCES, ENTRIES, 'tests/c/replay.c', 'tests/c/printing_host.c'];
  const program = await link(compiler, [
    '-static',
    ...(await compile({ compiler, flags: addonFlags(backend), sources })),
  ]);
  const [command, ...args] = [...(emulator ? [emulator] : []), program, ...calls.map(({ path }) => path)];
  const results = (await run(command, args)).match(/(?<=^result ).*/gm);
  if (results.length !== calls.length) throw new Error('the replay stopped early');
  return results.map((line) => line.split(' '));
}

export async function checkSameBytes(allCalls, build) {
  const calls = allCalls.filter(({ kernel }) => !kernel.name.startsWith('planted') || kernel.name === 'plantedChar');
  const expected = await resultsOf({ compiler: 'cc', backend: 'x86' }, calls);
  const findings = new Map();
  for (const [i, result] of (await resultsOf(build, calls)).entries()) {
    const { kernel, path } = calls[i];
    const names = ['its status', ...kernel.parameters.map(({ name }) => name)];
    const differing = names.filter(
      (name, at) => result[at] !== expected[i][at] && !SCRATCH.includes(`${kernel.name}.${name}`),
    );
    if (differing.length > 0) findings.set(kernel.name, `differs in ${differing.join(', ')} for ${path}`);
  }
  reportFindings(`${build.name}: every kernel gives the same bytes`, findings, build.emulator ? ['plantedChar'] : []);
}
