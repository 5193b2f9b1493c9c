// The examples that are packages of their own, as a user who copies one would run it.
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inject } from 'vitest';
import { binOf } from './install.js';
import { run, start } from './processes.js';

const { app, projects, tarball, tools } = inject('packed');

export const sourceOf = (name, file = '') => join(app, 'node_modules/helix-ot/demo/examples', name, file);

/** Copies an example out of the installed package, with the tarball in the registry's place. It installs nothing. */
export async function copyExample(name) {
  const folder = join(projects, name);
  await cp(sourceOf(name), folder, { recursive: true });
  const manifest = JSON.parse(await readFile(join(folder, 'package.json')));
  manifest.dependencies['helix-ot'] = `file:${tarball}`;
  await writeFile(join(folder, 'package.json'), JSON.stringify(manifest));
  return folder;
}

/** Runs a command that starts an example, and resolves with its page's URL. Its temporary files go with the projects. */
export async function startExample(folder, command) {
  const { match, stop } = await start(folder, command, /^Open (http:\/\/localhost:\d+\/)/, { TMPDIR: projects });
  return { url: match[1], stop };
}

/** The exit code of a server that does not start, and all that it printed. */
export async function refusalOf(folder, ...args) {
  const { code, stdout, stderr } = await run(folder, [process.execPath, 'server.js', ...args], {
    INIT_CWD: folder,
  }).catch((error) => error);
  return [code, stdout + stderr];
}

export const checkTypes = (folder) => run(folder, [binOf(tools, 'tsc')]);
