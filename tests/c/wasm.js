// Checks the shipped .wasm files: their instructions, their stack, and what their secrets reach.
import { entryOf } from '../../scripts/build/bindings.js';
import { onEachCore } from '../../scripts/build/compile.js';
import { fromRoot } from '../../scripts/build/files.js';
import { PUBLIC_DIVISIONS } from './exceptions.js';
import { hasSecrets, KERNELS, MODULES, PLANTED, report, reportFindings } from './harness.js';
import { findLeaks, PLANTED_LEAKS } from './timing.js';
import { buildTwin, installWabt, replayerOf, translate } from './translate.js';

/** wasm2c names a v128 on the operand stack var_o. */
const VECTOR_SELECT = /var_o\d+ = var_i\d+ \?/;
const DIVISION = /(DIV|REM)_[US]\(/;

/** What a function may lose by aligning its frame. */
const ALIGNMENT_BYTES = 64;

/** The bytes that a function takes from the stack. One that moves the pointer in any other way has no known bound. */
function frameOf(body) {
  const reads = body.match(/= instance->w2c_g0;/g) ?? [];
  const frames = [...body.matchAll(/= instance->w2c_g0;\n(?: +var_\w+ = var_\w+;\n)* +\w+ = (\d+)u;\n +\w+ -= /g)];
  if (reads.length !== frames.length) return Infinity;
  return frames.reduce((total, [, bytes]) => total + Number(bytes) + ALIGNMENT_BYTES, 0);
}

/** A module's functions. An indirect call may reach any function of its type in the table. */
function functionsOf(code) {
  const table = [...code.matchAll(/\{RefFunc, (\w+), \(\w+\)wrap_(\w+),/g)];
  const definitions = [...code.matchAll(/^\w+ (w2c_m_\w+)\([^)]*\) \{\n([\s\S]*?)^\}/gm)];
  return new Map(
    definitions.map(([, name, body]) => {
      const indirect = table.filter(([, type]) => body.includes(` ${type},`)).map(([, , callee]) => callee);
      const callees = new Set([...(body.match(/w2c_m_\w+(?=\()/g) ?? []), ...indirect]);
      return [name, { body, callees: [...callees], frame: frameOf(body), depth: 0 }];
    }),
  );
}

/** For each kernel of a translated module, the code that its entry can reach and the most stack that it can take. */
function survey(code, kernels) {
  const functions = functionsOf(code);
  const stackBytes = Number(/w2c_g0 = (\d+)u;/.exec(code)[1]);
  // Depths grow until they settle. Recursion that takes any stack settles only once it has overflowed.
  for (let settled = false; !settled; ) {
    settled = true;
    for (const caller of functions.values()) {
      const depth = caller.frame + Math.max(0, ...caller.callees.map((name) => functions.get(name).depth));
      if (depth === caller.depth || caller.depth > stackBytes) continue;
      caller.depth = depth;
      settled = false;
    }
  }
  return kernels.map((kernel) => {
    const entry = functions.get(`w2c_m_${entryOf(kernel)}`);
    const reached = new Set([entry]);
    for (const { callees } of reached) for (const name of callees) reached.add(functions.get(name));
    return { kernel, code: [...reached].map(({ body }) => body).join(''), depth: entry.depth, stackBytes };
  });
}

function checkInstructions(surveys, { backend, extension }) {
  const where = (test, finding) => new Map(surveys.filter(test).map((found) => [found.kernel.name, finding(found)]));
  if (backend === 'wasm-simd') {
    const selects = where(
      ({ code }) => VECTOR_SELECT.test(code),
      () => 'has a v128 select',
    );
    reportFindings(`*${extension}: no v128 select`, selects, ['plantedSelect']);

    const excused = PUBLIC_DIVISIONS.flatMap(({ kernels }) => kernels);
    const divisions = where(
      ({ kernel, code }) => hasSecrets(kernel) && DIVISION.test(code),
      () => 'divides',
    );
    for (const name of excused) if (!divisions.delete(name)) divisions.set(name, 'needs no exception');
    reportFindings(`*${extension}: no unlisted division in a kernel with secrets`, divisions, ['plantedDivision']);
  }
  const deepest = Math.max(
    ...surveys.filter(({ kernel }) => KERNELS.some(({ name }) => name === kernel.name)).map(({ depth }) => depth),
  );
  const overflows = where(
    ({ depth, stackBytes }) => depth > stackBytes,
    ({ depth }) => `may take ${depth} bytes or more`,
  );
  reportFindings(`*${extension}: the stack suffices, with at most ${deepest} bytes taken`, overflows, ['plantedStack']);
}

const callsOf = (calls, kernels) =>
  calls.filter(({ kernel }) => hasSecrets(kernel) && kernels.some(({ name }) => name === kernel.name));

/**
 * The shipped modules cannot declassify, so a kernel that does is reported there. Such a kernel gets a second hearing
 * in a twin that can.
 */
async function checkTaint(modules, calls, target) {
  const findings = new Map();
  const track = async ({ name, code, kernels }) =>
    findLeaks(await replayerOf(name, code, kernels), callsOf(calls, kernels));
  await onEachCore(modules, async (module) => {
    for (const [name, finding] of await track(module)) findings.set(name, finding);
  });
  const reported = KERNELS.filter(({ name }) => findings.has(name));
  const kernels = [...reported, ...PLANTED.kernels];
  const name = `twin${target.extension}`;
  const code = await translate(name, await buildTwin(kernels, target));
  const inTwin = await track({ name, kernels, code });
  const planted = [...PLANTED_LEAKS, 'plantedSelect', 'plantedDivision'];
  reportFindings(`*${target.extension} through wasm2c and valgrind: no leak`, inTwin, planted);
  report(
    `  and only the kernels that declassify needed a twin: ${reported.map(({ name }) => name).join(', ')}`,
    survey(code, reported)
      .filter(({ kernel, code }) => !inTwin.has(kernel.name) && !code.includes('hx_declassify'))
      .map(({ kernel }) => `${kernel.name}: ${findings.get(kernel.name)}`),
  );
}

export async function checkWasm(calls, target) {
  await installWabt();
  const modules = [];
  await onEachCore(MODULES, async ({ name, kernels }) => {
    const file = name + target.extension;
    modules.push({ name: file, kernels, code: await translate(file, fromRoot('wasm', file)) });
  });
  const planted = await translate(`planted${target.extension}`, await buildTwin(PLANTED.kernels, target));
  checkInstructions(
    [...modules.flatMap(({ code, kernels }) => survey(code, kernels)), ...survey(planted, PLANTED.kernels)],
    target,
  );
  // The others never run as WebAssembly: they are what the `js` back end is translated from.
  if (target.backend === 'wasm-simd') await checkTaint(modules, calls, target);
}
