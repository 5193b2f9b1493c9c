// Checks that need another processor than this one, which qemu supplies.
import { BACKEND_FLAGS, compile } from '../../scripts/build/compile.js';
import { run } from '../../scripts/build/files.js';
import { attempt, link, report } from './harness.js';

/** The extensions that a compiler's flags allow, by qemu's names, from the macros that the flags define. */
async function extensionsAllowedBy(flags) {
  const macros = async (extra) =>
    (await run('gcc', [...extra, '-dM', '-E', '-xc', '/dev/null'])).match(/(?<=#define __)[A-Z0-9_]+(?=__ 1$)/gm);
  const baseline = await macros([]);
  const renamed = { BMI: 'bmi1', PCLMUL: 'pclmulqdq', CRC32: 'sse4_2' };
  const added = (await macros(flags)).filter((macro) => !baseline.includes(macro));
  return [...new Set(added.map((macro) => renamed[macro] ?? macro.toLowerCase()))].sort();
}

export async function checkDetection() {
  const sources = ['tests/c/features.c', 'src-c/backend/cpu.c'];
  const program = await link('gcc', await compile({ compiler: 'gcc', flags: ['-O3'], sources }));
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
}
