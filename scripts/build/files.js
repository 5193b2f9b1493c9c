// Paths and file chores that the build steps share.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const CACHE = 'node_modules/.cache/helix-ot';

/** @param {...string} parts */
export const fromRoot = (...parts) => join(root, ...parts);

/**
 * The files under a folder, sorted, as paths from the root. It leaves out node_modules, where an example has a link back
 * to the checkout.
 * @param {string} folder
 * @param {RegExp} pattern
 * @returns {string[]}
 */
export function listFiles(folder, pattern) {
  return readdirSync(fromRoot(folder), { withFileTypes: true })
    .filter(({ name }) => name !== 'node_modules')
    .flatMap((entry) =>
      entry.isDirectory() ? listFiles(`${folder}/${entry.name}`, pattern) : `${folder}/${entry.name}`,
    )
    .filter((path) => pattern.test(path))
    .sort();
}

/**
 * Replaces a file rather than write over it, since a running server may have it mapped.
 * @param {string} path
 * @param {string | Uint8Array} contents
 */
export function writeIfChanged(path, contents) {
  const file = fromRoot(path);
  if (existsSync(file) && readFileSync(file).equals(Buffer.from(contents))) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, contents);
  renameSync(`${file}.${process.pid}`, file);
}

/**
 * The path of a file that `make` writes, unless it has already done so for the same inputs.
 * @param {string} name
 * @param {(string | Uint8Array)[]} inputs Everything that the file's contents depend on.
 * @param {(path: string) => Promise<unknown>} make
 */
export async function cached(name, inputs, make) {
  const hash = createHash('sha256');
  for (const input of inputs) hash.update(`${input.length}:`).update(input);
  const path = fromRoot(CACHE, `${hash.digest('hex').slice(0, 24)}-${name}`);
  if (!existsSync(path)) {
    const partial = `${path}.${process.pid}`;
    mkdirSync(dirname(path), { recursive: true });
    await make(partial);
    renameSync(partial, path);
  }
  return path;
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
