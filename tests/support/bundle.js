import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const methodFor = (retrieval) => `replica/client/${retrieval}/retrieval`;
const UNLOCK = 'replica/client/access/unlock';

/** Each kind of page, with the files that it loads on demand and its budget in bytes. */
export const PAGES = {
  decks: { onDemand: ['deck/client/method'], budget: 30_000 },
  'two servers': { onDemand: [methodFor('two-server'), UNLOCK], budget: 65_000 },
  'a local copy': { onDemand: [methodFor('local-copy'), UNLOCK], budget: 65_000 },
  'one server': { onDemand: [methodFor('one-server'), UNLOCK], budget: 70_000 },
  'a public table on one server': { onDemand: [methodFor('one-server')], budget: 45_000 },
};

/**
 * What a browser must download to import `helix-ot` in a project: minified, split wherever the receiver imports on
 * demand, and gzipped file by file. It resolves with a function that is given the files that a page loads on demand,
 * and returns the page's `gzipBytes`, and its sources as `inputs`.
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
    const isWanted = ({ entryPoint }) => onDemand.some((name) => entryPoint?.endsWith(`dist/${name}.js`));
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
  return (onDemand) => {
    const names = loadedWith(onDemand);
    const files = outputFiles.filter(({ path }) => names.has(basename(path)));
    return {
      gzipBytes: files.reduce((sum, { contents }) => sum + gzipSync(contents).length, 0),
      inputs: [...names].flatMap((name) => Object.keys(metafile.outputs[name].inputs)),
    };
  };
}
