// Finds the pinned Emscripten, or installs it from conda-forge into a cache outside the checkout.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { run } from '../scripts/build/files.js';

const VERSION = '4.0.9';

/** @returns {Promise<NodeJS.ProcessEnv>} An environment with that `emcc` on its PATH. */
export async function emscriptenEnvironment() {
  const installed = await run('emcc', ['--version']).catch(() => '');
  if (installed.includes(` ${VERSION} `)) return process.env;

  const prefix = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'helix-ot', `emscripten-${VERSION}`);
  if (!existsSync(join(prefix, 'bin', 'emcc'))) {
    console.error(`Installing Emscripten ${VERSION} with micromamba into ${prefix}`);
    await run('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', `emscripten=${VERSION}`]);
  }
  // That folder holds another Node, so it goes on the PATH of the compiler alone.
  return { ...process.env, PATH: join(prefix, 'bin') + delimiter + process.env.PATH };
}
