// Replays the recorded calls under valgrind, with their secrets undefined.
import { BACKEND_FLAGS, compile, onEachCore } from '../../scripts/build/compile.js';
import { VARIABLE_TIME } from './exceptions.js';
import { attempt, ENTRIES, hasSecrets, link, logsByKernel, report, reportFindings, SOURCES } from './harness.js';
import { save } from './record.js';

export const PLANTED_LEAKS = ['plantedBranch', 'plantedCarry', 'plantedAddress', 'plantedNumber', 'plantedStatus'];

const VALGRIND = [
  'valgrind',
  '-q',
  '--error-limit=no',
  '--num-callers=6',
  '--read-inline-info=no',
  '--suppressions=tests/c/entries.supp',
];

/** Runs a build of replay.c under a tool, and returns what was said about each kernel that leaked or went astray. */
export async function findLeaks(program, calls, tool = VALGRIND) {
  const [command, ...args] = [...tool, program, ...calls.map(({ path }) => path)];
  const { error, stdout, stderr } = await attempt(command, args, { MSAN_OPTIONS: 'exitcode=0' });
  const lines = stdout.match(/.+/g) ?? [];
  if (error || lines.length !== calls.length)
    throw new Error(`the replay stopped early (${error?.code})\n${stderr.slice(-2000)}`);
  const [logs, findings] = [logsByKernel(stderr), new Map()];
  for (const [name, reports, faithful] of lines.map((line) => line.split(' '))) {
    if (reports !== '0') findings.set(name, `depends on a secret\n${logs.get(name) || '(as reported above)'}`);
    else if (faithful !== '1') throw new Error(`${name} did not return what was recorded`);
  }
  return findings;
}

export async function buildReplayer({ compiler, level, backend }, kernelSources = SOURCES) {
  // The bound on the WebAssembly stack holds only if every frame has a fixed size.
  const flags = [level, '-fPIC', '-DHX_TRACK_SECRETS', '-Werror=vla', '-Werror=alloca', ...BACKEND_FLAGS[backend]];
  const kernels = await compile({ compiler, flags, sources: kernelSources });
  const sources = [ENTRIES, 'tests/c/replay.c', 'tests/c/native_host.c'];
  return link(compiler, [...kernels, ...(await compile({ compiler: 'gcc', flags: ['-O1'], sources }))]);
}

/** An exception that excuses nothing would hide a later leak. So each is withdrawn in turn, and must be missed. */
async function checkExceptions(program, calls) {
  const unneeded = [];
  const exceptions = VARIABLE_TIME.flatMap(({ secrets }) => secrets).map((secret) => secret.split('.'));
  for (let rest = exceptions; rest.length > 0; ) {
    const round = new Map(rest);
    const trials = calls.flatMap((call, i) => {
      const position = call.kernel.parameters.findIndex(({ name }) => name === round.get(call.kernel.name));
      return position < 0 ? [] : { path: save(`trials/${i}`, call, [position]) };
    });
    const findings = await findLeaks(program, trials);
    for (const [kernel, name] of round)
      if (!findings.has(kernel)) unneeded.push(`${kernel}.${name} needs no exception`);
    rest = rest.filter(([kernel, name]) => round.get(kernel) !== name);
  }
  report(`each of the ${exceptions.length} variable-time exceptions is needed`, unneeded);
}

export const BUILDS = ['gcc', 'clang'].flatMap((compiler) =>
  ['-O3', '-O1', '-Os'].flatMap((level) =>
    ['x86', 'portable'].map((backend) => ({ compiler, level, backend, name: `${compiler} ${level} ${backend}` })),
  ),
);

export async function checkTiming(calls, builds) {
  const secretCalls = calls.filter(({ kernel }) => hasSecrets(kernel));
  await onEachCore(builds, async (target) => {
    const program = await buildReplayer(target);
    reportFindings(`valgrind, ${target.name}: no leak`, await findLeaks(program, secretCalls), PLANTED_LEAKS);
    if (target === BUILDS[0]) await checkExceptions(program, calls);
  });
}
