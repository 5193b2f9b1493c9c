import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { inject } from 'vitest';

const { app, projects } = inject('packed');

/** Bundles files of the installed project into a new folder, and returns it. */
export async function bundle(entryPoints, options) {
  const outdir = await mkdtemp(join(projects, 'bundle-'));
  const { warnings } = await build({ absWorkingDir: app, entryPoints, outdir, bundle: true, ...options });
  if (warnings.length > 0) throw new Error(`esbuild warns: ${warnings[0].text}`);
  return outdir;
}

/** A folder to serve, whose page runs app/main.js. */
export async function bundlePage({ format, ...options }, others = []) {
  const folder = await bundle(['main.js', ...others], { format, ...options });
  const type = format === 'esm' ? 'module' : 'text/javascript';
  await writeFile(
    join(folder, 'index.html'),
    `<!doctype html><meta charset="utf-8"><script type="${type}" src="main.js"></script>`,
  );
  return folder;
}
