import { HAS_AVX512 } from '../support/requires.js';
import { run } from './processes.js';

/** Runs app/lookup.test.js in a project, and returns all that it printed. It rejects unless the lookup passed. */
export async function nodeTest(project, backend, { node = process.execPath, env } = {}) {
  const command = [node, '--test', '--test-reporter=tap', 'lookup.test.js'];
  const { stdout, stderr } = await run(project, command, { EXPECTED_BACKEND: backend, ...env });
  if (!/^ok 1 - a lookup$/m.test(stdout)) throw new Error(`the lookup did not run:\n${stdout}`);
  return stdout + stderr;
}

/** Has app/command.js, or a bundle of it, do a job, and returns the outcome. */
export async function inProcess(project, command, job) {
  return JSON.parse((await run(project, [...command, JSON.stringify(job)])).stdout);
}

/** The back end that the addons should give on this machine. */
export const NATIVE = { x64: HAS_AVX512 ? 'avx512' : 'x86', arm64: 'neon' }[process.arch] ?? 'portable';
