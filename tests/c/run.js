// Runs the checks of docs/internals/assurance.md: `node tests/c/run.js [filter...]` runs those whose names contain a filter.

import { TARGETS } from '../../wasm/link.js';
import { HAS_AVX512 } from '../support/requires.js';
import { PUBLIC_INPUTS } from './exceptions.js';
import { ALL_KERNELS, isArray, KERNELS, report, reportFindings, tally } from './harness.js';
import { checkWithMsan } from './msan.js';
import { checkMutants } from './mutants.js';
import { checkDetection, checkSameBytes, OTHER_BUILDS } from './processors.js';
import { recordCalls } from './record.js';
import { checkArguments, checkByFuzzing, checkLengths } from './sanitizers.js';
import { BUILDS, checkTiming } from './timing.js';
import { checkWasm } from './wasm.js';

/** An input array is marked HX_SECRET unless someone has said why it is public. */
function checkMarks() {
  const listed = new Set(PUBLIC_INPUTS.flatMap(({ inputs }) => inputs));
  const [findings, unused] = [new Map(), new Set(listed)];
  for (const { name: kernel, parameters } of ALL_KERNELS) {
    for (const { name } of parameters.filter((p) => isArray(p) && !p.secret && !'oO'.includes(p.kind))) {
      const entry = [`${kernel}.${name}`, name].find((candidate) => listed.has(candidate));
      unused.delete(entry);
      if (!entry) findings.set(kernel, `${findings.get(kernel) ?? 'neither HX_SECRET nor listed as public:'} ${name}`);
    }
  }
  for (const entry of unused) findings.set(entry, 'is listed as public, but is not an unmarked input');
  reportFindings('every input array is marked secret or listed as public', findings, ['plantedOverrun']);
}

const filters = process.argv.slice(2);
const wanted = (name) => filters.length === 0 || filters.some((filter) => name.includes(filter));

const checks = [
  ['marks', checkMarks],
  ...TARGETS.map((target) => [`wasm2c ${target.backend}`, (calls) => checkWasm(calls, target)]),
  ...['avx512', 'x86', 'portable'].map((backend) => [`fuzz ${backend}`, (calls) => checkByFuzzing(calls, backend)]),
  ['msan avx512', checkWithMsan],
  ['mutants', checkMutants],
  ['lengths', checkLengths],
  ['arguments', checkArguments],
  ['detection', checkDetection],
  ...OTHER_BUILDS.map((build) => [`bytes ${build.name}`, (calls) => checkSameBytes(calls, build)]),
].filter(([name]) => wanted(name));
const builds = BUILDS.filter(({ name }) => wanted(`valgrind ${name}`));
if (builds.length > 0) checks.push(['valgrind', (calls) => checkTiming(calls, builds)]);
if (checks.length === 0) {
  console.error(`No check matches: ${filters.join(', ')}`);
  process.exit(2);
}

const calls = await recordCalls();
report(
  `${calls.length} recorded calls reach all ${KERNELS.length} kernels`,
  KERNELS.filter((kernel) => !calls.some((call) => call.kernel === kernel)).map(
    ({ name }) => `no scenario calls ${name}`,
  ),
);

for (const [name, check] of checks) {
  if (name.includes('avx512') && !HAS_AVX512) {
    console.log(`*** SKIPPING ${name}, which this processor cannot run ***`);
    continue;
  }
  try {
    await check(calls);
  } catch (error) {
    report(`${name} could not run`, [error.stack]);
  }
}
console.log(`${tally.passed} passed, ${tally.failed} failed`);
process.exitCode = tally.failed > 0 ? 1 : 0;
