import { existsSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './processes.js';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

const copy = (name, folder) => cp(join(CHECKOUT, 'tests/package', name), folder, { recursive: true });

/** Makes a user's project from app/, with helix-ot as its one dependency, and returns its folder. */
export async function installApp(folder, source) {
  await copy('app', folder);
  await run(folder, ['npm', 'install', source]);
  return folder;
}

/**
 * Installs one of the locked sets of tools, and returns its folder. It lies beside the projects and never above them,
 * so that none of its packages can stand in for a dependency that helix-ot forgot.
 */
export async function installTools(workspace, name) {
  const folder = join(workspace, name);
  await copy(name, folder);
  if (!existsSync(join(folder, 'node_modules/.package-lock.json'))) await run(folder, ['npm', 'ci']);
  return folder;
}

/** Installs a locked project that has tools of its own, then the tarball, and puts the files of app/ in common/. */
export async function installProject({ workspace, tarball }, name) {
  const folder = await installTools(workspace, name);
  await rm(join(folder, 'node_modules/helix-ot'), { recursive: true, force: true });
  await run(folder, ['npm', 'install', '--no-save', tarball]);
  await copy('app', join(folder, 'common'));
  return folder;
}

export const binOf = (folder, program) => join(folder, 'node_modules/.bin', program);
