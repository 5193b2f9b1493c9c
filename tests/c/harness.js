// The kernels under test, the C that is generated from their declarations, and the tally of results.
import { execFile } from 'node:child_process';
import { entriesInC, lengthInC } from '../../scripts/build/bindings.js';
import { kernelSources } from '../../scripts/build/compile.js';
import { kernelsOf, readModule, readModules } from '../../scripts/build/declarations.js';
import { cached, root, run, writeIfChanged } from '../../scripts/build/files.js';

export const WORK = 'build/assurance';

export const MODULES = readModules();
export const KERNELS = kernelsOf(MODULES);
export const PLANTED = readModule('planted', ['../tests/c/planted.h']);
export const ALL_KERNELS = kernelsOf([...MODULES, PLANTED]);

export const isArray = ({ kind }) => kind !== 'n';
export const hasSecrets = ({ parameters }) => parameters.some(({ secret }) => secret);

/** Writes a generated file, and returns its path. */
export function generate(name, contents) {
  writeIfChanged(`${WORK}/${name}`, contents);
  return `${WORK}/${name}`;
}

function shapesInC() {
  const functions = ALL_KERNELS.map(({ symbol, parameters }) => {
    const numbers = parameters.map((p, i) => (isArray(p) ? '' : `const uint64_t ${p.name} = arguments[${i}].number;`));
    const lengths = parameters.map((p, i) => (isArray(p) ? `arguments[${i}].number = ${lengthInC(p.bounds)};` : ''));
    return `static void ${symbol}_lengths(hx_argument *arguments) { ${[...numbers, ...lengths].join(' ')} }`;
  });
  const rows = ALL_KERNELS.map(
    ({ symbol, parameters }) => `{{${parameters.map((p) => `{${isArray(p) ? 0 : p.bounds}}`)}}, ${symbol}_lengths},`,
  );
  return [
    '#pragma GCC diagnostic ignored "-Wunused-variable"',
    '#pragma GCC diagnostic ignored "-Wunused-parameter"',
    ...['../tests/c/shape.h', ...[...MODULES, PLANTED].flatMap(({ headers }) => headers)].map((h) => `#include "${h}"`),
    ...functions,
    `const kernel_shape kernel_shapes[] = {\n${rows.join('\n')}\n};\n`,
  ].join('\n');
}

export const SHAPES = generate('shapes.c', shapesInC());
export const ENTRIES = generate('entries.c', entriesInC([...MODULES, PLANTED]));

/** Every kernel, real or planted. */
export const SOURCES = [...kernelSources().filter((source) => source.startsWith('src-c')), 'tests/c/planted.c'];

export const link = (compiler, args) =>
  cached('harness', [compiler, ...args], (to) => run(compiler, [...args, '-o', to]));

/** Runs a program that may fail. */
export const attempt = (command, args, env) =>
  new Promise((resolve) => {
    const options = { cwd: root, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
    execFile(command, args, options, (error, stdout, stderr) => resolve({ error, stdout, stderr }));
  });

/** What a harness logged after each "call <kernel>" line, by kernel. */
export function logsByKernel(log) {
  const logs = new Map();
  for (const [, name, text] of log.matchAll(/^(?:\S+ )?call (\w+)\n((?:(?!(?:\S+ )?call \w+\n).*\n)*)/gm)) {
    logs.set(name, (logs.get(name) ?? '') + text);
  }
  return logs;
}

export const tally = { passed: 0, failed: 0 };

/** Counts a check, which passes if it found no faults. */
export function report(title, faults) {
  tally[faults.length === 0 ? 'passed' : 'failed']++;
  console.log(`${faults.length === 0 ? 'ok  ' : 'FAIL'} ${title}`);
  for (const fault of faults)
    console.log(fault.trimEnd().split('\n').slice(0, 24).join('\n').replace(/^/gm, '       '));
}

/**
 * Counts two checks: that the findings name no real kernel, and that they name the planted ones.
 * @param {Map<string, string>} findings By kernel.
 * @param {string[]} planted
 */
export function reportFindings(title, findings, planted) {
  const real = [...findings].filter(([name]) => !name.startsWith('planted'));
  report(
    title,
    real.map(([name, finding]) => `${name}: ${finding}`),
  );
  if (planted.length === 0) return;
  report(
    `  and it catches ${planted.join(', ')}`,
    planted.filter((name) => !findings.has(name)).map((name) => `${name} went unnoticed`),
  );
}
