// Bundles the demo's pages into dist/demo, against the built package. They ship, so `helix-ot demo` needs no bundler.
import { copyFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { fromRoot, listFiles, root } from './build/files.js';

export async function buildDemo() {
  rmSync(fromRoot('dist/demo'), { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: listFiles('demo', /^demo\/([\w-]+\.(html|css|svg)|(?!examples)\w+\/\w+\.(page|worker)\.ts)$/),
    entryNames: '[name]',
    outdir: 'dist/demo',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    external: ['node:*'],
  });
  copyFileSync(fromRoot('node_modules/libsodium-wrappers/LICENSE'), fromRoot('dist/demo/libsodium-licence.txt'));
}
