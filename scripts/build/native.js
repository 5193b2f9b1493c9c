// Builds the native addons for this machine with its C compiler.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { generateEntries } from './bindings.js';
import { BACKEND_FLAGS, compile, kernelSources } from './compile.js';
import { cached, fromRoot, run, writeIfChanged } from './files.js';

export const compiler = process.env.CC ?? 'cc';

/** @type {string} */
export const nodeHeaders = createRequire(import.meta.url)('node-api-headers').include_dir;

export const hasCompiler = () => run(compiler, ['--version']).then(Boolean, () => false);

/**
 * The portable addon runs on any processor, and tells the loader whether this one can run the x86 addon.
 * @returns {Promise<string[]>} The addons' paths.
 */
export async function buildNative() {
  generateEntries();
  const folder = `native/${process.platform}-${process.arch}`;
  /** @type {('portable' | 'x86')[]} */
  const backends = process.arch === 'x64' ? ['portable', 'x86'] : ['portable'];
  const linkFlags = process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : ['-s'];
  for (const backend of backends) {
    const objects = await compile({
      compiler,
      flags: ['-O3', '-fPIC', '-fvisibility=hidden', '-isystem', nodeHeaders, ...BACKEND_FLAGS[backend]],
      sources: [...kernelSources(), 'src-c/bindings/napi.c'],
    });
    const args = ['-shared', ...linkFlags, ...objects];
    const addon = await cached(`${backend}.node`, args, (path) => run(compiler, [...args, '-o', path]));
    writeIfChanged(`${folder}/${backend}.node`, readFileSync(addon));
  }
  return backends.map((backend) => fromRoot(`${folder}/${backend}.node`));
}
