// Paths and file chores that the build steps share.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** @param {...string} parts */
export const fromRoot = (...parts) => join(root, ...parts);

/**
 * The files under a folder, sorted, as paths from the root.
 * @param {string} folder
 * @param {RegExp} pattern
 */
export function listFiles(folder, pattern) {
  return readdirSync(fromRoot(folder), { recursive: true, encoding: 'utf8' })
    .map((path) => `${folder}/${path.replaceAll('\\', '/')}`)
    .filter((path) => pattern.test(path))
    .sort();
}

/**
 * Leaves an unchanged file alone, so that nothing is rebuilt on its account.
 * @param {string} path
 * @param {string | Uint8Array} contents
 */
export function writeIfChanged(path, contents) {
  const file = fromRoot(path);
  if (existsSync(file) && readFileSync(file).equals(Buffer.from(contents))) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, contents);
}

/**
 * Whether an output is missing or older than one of its inputs.
 * @param {string} output
 * @param {string[]} inputs
 */
export function isStale(output, inputs) {
  /** @param {string} path */
  const changed = (path) => statSync(fromRoot(path), { throwIfNoEntry: false })?.mtimeMs;
  const built = changed(output);
  return built === undefined || inputs.some((input) => (changed(input) ?? Infinity) > built);
}

/**
 * Runs a tool from the root, passes on its warnings, and returns what it printed.
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function run(command, args, env = process.env) {
  const { stdout, stderr } = await promisify(execFile)(command, args, { cwd: root, env, maxBuffer: 1 << 28 });
  process.stderr.write(stderr);
  return stdout;
}
