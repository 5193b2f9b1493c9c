import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

export const RECEIVER_BUDGET_BYTES = 30_000;
export const REPLICA_BUDGET_BYTES = 65_000;

/**
 * What a browser must download to import `helix-ot` in a project: minified, split wherever the receiver imports on
 * demand, and gzipped file by file. `inputs` are the sources of those files. `gzipBytesWith` adds files of `lookup/`
 * that load on demand.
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
  function loadedWith(onDemand) {
    const isWanted = ({ entryPoint }) => onDemand.some((name) => entryPoint?.endsWith(`/lookup/${name}.js`));
    const names = new Set([
      'receiver.js',
      ...Object.keys(metafile.outputs).filter((name) => isWanted(metafile.outputs[name])),
    ]);
    if (names.size !== 1 + onDemand.length) throw new Error(`not all of ${onDemand} are loaded on demand`);
    for (const name of names) {
      for (const { path, kind } of metafile.outputs[name].imports) if (kind !== 'dynamic-import') names.add(path);
    }
    return names;
  }
  function gzipBytesWith(...onDemand) {
    const names = loadedWith(onDemand);
    const files = outputFiles.filter(({ path }) => names.has(basename(path)));
    return files.reduce((sum, { contents }) => sum + gzipSync(contents).length, 0);
  }
  return {
    gzipBytes: gzipBytesWith(),
    gzipBytesWith,
    inputs: [...loadedWith([])].flatMap((name) => Object.keys(metafile.outputs[name].inputs)),
  };
}
