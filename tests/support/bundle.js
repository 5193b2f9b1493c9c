import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

export const RECEIVER_BUDGET_BYTES = 30_000;

/**
 * What a browser must download to import `helix-ot` in a project: minified, split wherever the receiver imports on
 * demand, and gzipped file by file. `inputs` are the sources of those files.
 */
export async function receiverBundle(project) {
  const { metafile, outputFiles } = await build({
    absWorkingDir: project,
    entryPoints: { receiver: 'helix-ot' },
    bundle: true,
    minify: true,
    splitting: true,
    format: 'esm',
    outdir: '.',
    write: false,
    metafile: true,
  });
  const eager = new Set(['receiver.js']);
  for (const name of eager) {
    for (const { path, kind } of metafile.outputs[name].imports) if (kind !== 'dynamic-import') eager.add(path);
  }
  const files = outputFiles.filter(({ path }) => eager.has(basename(path)));
  return {
    gzipBytes: files.reduce((sum, { contents }) => sum + gzipSync(contents).length, 0),
    inputs: [...eager].flatMap((name) => Object.keys(metafile.outputs[name].inputs)),
  };
}
