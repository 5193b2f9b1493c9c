// Replays the recorded calls on the avx512 back end, which valgrind cannot run, with their secrets undefined under
// MemorySanitizer. The sanitizer is added to code that is already optimised, so it sees any branch that clang made.
import { readFileSync, writeFileSync } from 'node:fs';
import { BACKEND_FLAGS, compile, onEachCore } from '../../scripts/build/compile.js';
import { cached, run } from '../../scripts/build/files.js';
import { ENTRIES, hasSecrets, link, reportFindings, SOURCES } from './harness.js';
import { save } from './record.js';
import { findLeaks, PLANTED_LEAKS } from './timing.js';

const SANITIZE = ['-fsanitize=memory', '-fsanitize-recover=memory'];
const TRACK = ['-fPIC', '-DHX_TRACK_SECRETS', '-Itests/c/msan', '-include', 'tests/c/msan/stand_ins.h'];

/** The sanitizer cannot follow the gathers and scatters that clang makes of plain loops. */
const NO_GATHERS = ['-fno-vectorize', '-fno-slp-vectorize'];

/** A barrier has done its work by now. The sanitizer would take it for a use of the secret, so it becomes a copy. */
const BARRIER = /(?:tail )?call (.+) asm sideeffect "", "=[rv],0,[^"]*"\(\1 ([^)]+)\).*/g;

/**
 * The sanitizer follows no carry, so to it the sign of a small secret minus one is public. But all of a lane is undefined
 * once it is shifted by an undefined amount. So each arithmetic result is shifted by itself minus itself.
 */
const ARITHMETIC =
  /^ {2}%(\d+) = ((?:add|sub|mul)(?: nuw)?(?: nsw)?|(?:tail )?call(?= <[^>]+> @llvm\.x86)) (<[^>]+>|i\d+) (.*)/gm;
const WITH_CARRIES = '  %sum$1 = $2 $3 $4\n  %zero$1 = sub $3 %sum$1, %sum$1\n  %$1 = shl $3 %sum$1, %zero$1';

async function instrument(optimised) {
  const code = readFileSync(optimised, 'utf8')
    .replace(BARRIER, 'bitcast $1 $2 to $1')
    .replace(ARITHMETIC, WITH_CARRIES)
    .replace(/^attributes #\d+ = \{/gm, '$& sanitize_memory');
  const source = await cached('msan.ll', [code], async (path) => writeFileSync(path, code));
  return cached('msan.o', [source, ...SANITIZE], (to) => run('clang', [...SANITIZE, '-fPIC', '-c', source, '-o', to]));
}

async function buildReplayer() {
  const flags = ['-O3', '-S', '-emit-llvm', ...NO_GATHERS, ...TRACK, ...BACKEND_FLAGS.avx512];
  const kernels = await compile({ compiler: 'clang', flags, sources: SOURCES });
  await onEachCore([...kernels.entries()], async ([i, optimised]) => {
    kernels[i] = await instrument(optimised);
  });
  const sources = [ENTRIES, 'tests/c/replay.c', 'tests/c/native_host.c', 'tests/c/msan/host.c'];
  const hosts = await compile({ compiler: 'clang', flags: [...SANITIZE, ...TRACK], sources });
  return link('clang', [...SANITIZE, ...kernels, ...hosts]);
}

/** The scan's exception is for its tables, which this back end does without. */
function withoutExcuse(call, i) {
  if (!call.kernel.name.startsWith('scan')) return call;
  const secrets = call.kernel.parameters.flatMap(({ secret }, position) => (secret ? position : []));
  return { path: save(`scans/${i}`, call, secrets) };
}

export async function checkWithMsan(calls) {
  const secretCalls = calls.filter(({ kernel }) => hasSecrets(kernel)).map(withoutExcuse);
  const findings = await findLeaks(await buildReplayer(), secretCalls, []);
  reportFindings('MemorySanitizer, clang -O3 avx512: no leak', findings, PLANTED_LEAKS);
}
