// Builds the native addons for this machine with its C compiler.
import { readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { generateEntries } from './bindings.js';
import { BACKEND_FLAGS, compile, kernelSources } from './compile.js';
import { cached, fromRoot, run, writeIfChanged } from './files.js';

export const compiler = process.env.CC || 'cc';

/** @type {string} */
export const nodeHeaders = createRequire(import.meta.url)('node-api-headers').include_dir;

const ADDON_FOLDER = `native/${process.platform}-${process.arch}`;

/** @type {Partial<Record<NodeJS.Architecture, ('avx512' | 'x86' | 'neon')[]>>} */
const TUNED_BACKENDS = { x64: ['x86', 'avx512'], arm64: ['neon'] };

export const hasCompiler = () => run(compiler, ['--version']).then(Boolean, () => false);

/**
 * The flags that an addon's files are compiled with. Code for Windows is always relocatable, and clang refuses -fPIC there.
 * @param {keyof typeof BACKEND_FLAGS} backend
 * @param {NodeJS.Platform} [platform]
 */
export function addonFlags(backend, platform = process.platform) {
  const relocatable = platform === 'win32' ? [] : ['-fPIC'];
  return ['-O3', ...relocatable, '-fvisibility=hidden', '-isystem', nodeHeaders, ...BACKEND_FLAGS[backend]];
}

/**
 * The portable addon runs on any processor, and tells the loader whether this one can run the others.
 * Nothing is written unless all build.
 * @returns {Promise<string[]>} The addons' paths.
 */
export async function buildNative() {
  generateEntries();
  const sources = [...kernelSources(), 'src-c/bindings/napi.c'];
  const linkFlags = process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : ['-s'];
  const addons = new Map();
  for (const backend of /** @type {const} */ (['portable', ...(TUNED_BACKENDS[process.arch] ?? [])])) {
    const args = ['-shared', ...linkFlags, ...(await compile({ compiler, flags: addonFlags(backend), sources }))];
    const built = await cached(`${backend}.node`, args, (path) => run(compiler, [...args, '-o', path]));
    addons.set(`${ADDON_FOLDER}/${backend}.node`, readFileSync(built));
  }
  for (const [path, contents] of addons) writeIfChanged(path, contents);
  return [...addons.keys()].map((path) => fromRoot(path));
}

/**
 * For an install, which must not fail for want of an addon: WebAssembly does the same work. Addons from an earlier
 * build are removed, since they may not match today's kernels.
 */
export async function buildNativeOrWarn() {
  try {
    await buildNative();
  } catch (error) {
    rmSync(fromRoot(ADDON_FOLDER), { recursive: true, force: true });
    const { stderr, message } = /** @type {Error & { stderr?: string }} */ (error);
    const reason = (stderr?.match(/.*error.*/i) ?? (stderr || message).match(/.+/))?.[0];
    const fault = (await hasCompiler())
      ? `"${compiler}" could not build the native addons (${reason})`
      : `no C compiler answers to "${compiler}"`;
    console.error(
      `helix-ot: ${fault}, so the servers will run on WebAssembly, more slowly. ` +
        'To try again, run "npx helix-ot build-native" with gcc or clang in CC.',
    );
  }
}
