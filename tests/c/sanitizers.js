// The kernels under AddressSanitizer and UndefinedBehaviorSanitizer: fuzzed, and called from JavaScript.
import { mkdirSync, rmSync } from 'node:fs';
import { serialize } from 'node:v8';
import { BACKEND_FLAGS, compile, onEachCore } from '../../scripts/build/compile.js';
import { fromRoot, run } from '../../scripts/build/files.js';
import { nodeHeaders } from '../../scripts/build/native.js';
import { TARGETS } from '../../wasm/link.js';
import {
  attempt,
  ENTRIES,
  generate,
  KERNELS,
  link,
  logsByKernel,
  MODULES,
  PLANTED,
  reportFindings,
  SHAPES,
  SOURCES,
  WORK,
} from './harness.js';
import { sizeOf } from './record.js';
import { buildTwin } from './translate.js';

const SANITIZE = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all'];
/** With HX_UNROLL's pragma, one file alone takes minutes to instrument. */
const NO_UNROLLING = ['-D_Pragma(x)=', '-Wno-builtin-macro-redefined'];
const FLAGS = ['-O1', '-fPIC', '-gline-tables-only', ...NO_UNROLLING, ...SANITIZE];
const COVERAGE = '-fsanitize-coverage=inline-8bit-counters,pc-table';

/** Each kernel is fuzzed for this many inputs, or this much processor time if that comes first. */
const RUNS = Number(process.env.FUZZ_RUNS ?? 2000);
const FUZZ_CPU_MS = RUNS / 10;

/** A call of more bytes takes seconds to copy and run, and libFuzzer would cut it short unless told not to. */
const HUGE_BYTES = 2 ** 20;
const hugeCallOf = (calls, name) => calls.find((call) => call.kernel.name === name && sizeOf(call) > HUGE_BYTES);

const PLANTED_FAULTS = ['plantedOverrun', 'plantedShift'];

const sanitized = (sources, flags = []) => compile({ compiler: 'clang', flags: [...FLAGS, ...flags], sources });

async function kernelObjects(backend) {
  return [
    ...(await sanitized(SOURCES, [COVERAGE, ...BACKEND_FLAGS[backend]])),
    ...(await sanitized([ENTRIES], ['-O0'])),
  ];
}

export async function checkByFuzzing(calls, backend) {
  const objects = [...(await kernelObjects(backend)), ...(await sanitized([SHAPES, 'tests/c/fuzz.c'], ['-O0']))];
  const fuzzer = await link('clang', [...SANITIZE, '-fsanitize=fuzzer', ...objects]);
  const findings = new Map();
  let inputs = 0;
  await onEachCore([...KERNELS.map(({ name }) => name), ...PLANTED_FAULTS], async (name) => {
    const found = `${WORK}/fuzzed/${backend}/${name}/`;
    rmSync(fromRoot(found), { recursive: true, force: true });
    mkdirSync(fromRoot(found), { recursive: true });
    const huge = hugeCallOf(calls, name);
    const sizes = huge ? [`-runs=${Math.ceil(RUNS / 200)}`, `-max_len=${sizeOf(huge) + 1024}`] : [`-runs=${RUNS}`];
    const limits = [...sizes, '-timeout=60'];
    const options = ['-seed=1', '-mutate_depth=3', '-detect_leaks=0', '-print_funcs=0'];
    const args = [...limits, ...options, `-artifact_prefix=${found}`, found, `${WORK}/calls/${name}`];
    const { error, stderr } = await attempt(fuzzer, args, {
      FUZZ_CPU_MS,
      ASAN_OPTIONS: 'detect_leaks=0:quarantine_size_mb=4',
    });
    const ran = Number(/^ran (\d+) inputs/m.exec(stderr)?.[1] ?? 0);
    inputs += ran;
    if (ran === 0) findings.set(name, 'ran no input');
    const finding = stderr.slice(Math.max(0, stderr.search(/^.*(ERROR|runtime error)/m)));
    if (error) findings.set(name, `to repeat it, run ${fuzzer} ${found}*-*\n${finding}`);
  });
  reportFindings(`libFuzzer with ASan and UBSan, ${backend}: no fault in ${inputs} inputs`, findings, PLANTED_FAULTS);
}

export async function checkLengths() {
  const flags = ['-O0', '-fsanitize=unsigned-integer-overflow,unsigned-shift-base'];
  const objects = await compile({ compiler: 'clang', flags, sources: [SHAPES, 'tests/c/corners.c'] });
  const program = await link('clang', [...SANITIZE, ...objects, ...(await kernelObjects('portable'))]);
  const { error, stderr } = await attempt(program, [], { ASAN_OPTIONS: 'detect_leaks=0' });
  if (error) throw error;
  const findings = new Map([...logsByKernel(stderr)].filter(([, log]) => log));
  reportFindings('no length wraps at the ends of its ranges', findings, ['plantedWrap']);
}

/** Runs arguments.js on both bindings. For the native one, Node itself gets AddressSanitizer's allocator. */
export async function checkArguments(calls) {
  const objects = [
    ...(await sanitized(['src-c/bindings/napi.c'], ['-isystem', nodeHeaders])),
    ...(await kernelObjects('portable')),
  ];
  const addon = await link('clang', ['-shared', '-shared-libasan', ...SANITIZE, ...objects]);
  const runtime = await run('clang', ['-print-file-name=libclang_rt.asan-x86_64.so']);
  const environments = { native: { LD_PRELOAD: runtime.trim(), ASAN_OPTIONS: 'detect_leaks=0' }, wasm: {} };
  const plantedModule = await buildTwin(PLANTED.kernels, TARGETS[0]);
  const jobFor = ({ name }) => {
    const own = calls.filter(({ kernel }) => kernel.name === name);
    const module = MODULES.find(({ kernels }) => kernels.some((kernel) => kernel.name === name));
    const call = own.find(({ args }) => args.every((value) => value.length !== 0)) ?? own[0];
    return { ...call, addon, wasm: module ? `wasm/${module.name}.wasm` : plantedModule };
  };
  // The planted fault comes last, since AddressSanitizer ends the process.
  const all = [...KERNELS, { name: 'plantedSpill' }].map(jobFor).filter(({ args }) => args);
  const jobs = generate('jobs', serialize(all.map((job) => ({ ...job, isHuge: sizeOf(job) > 16 * HUGE_BYTES }))));
  await onEachCore(Object.entries(environments), async ([binding, env]) => {
    const { error, stderr } = await attempt(process.execPath, ['tests/c/arguments.js', binding, jobs], env);
    const logs = [...logsByKernel(stderr)];
    const findings = new Map(logs.filter(([, log]) => log));
    if (error && logs.length === 0) throw error;
    reportFindings(`no argument from JavaScript takes the ${binding} binding out of bounds`, findings, [
      'plantedSpill',
    ]);
  });
}
