import type { Command } from 'commander';
import { examples, report } from './terminal.js';

/** scripts/build/native.js, which the package ships with the C sources. */
interface Builder {
  compiler: string;
  hasCompiler(): Promise<boolean>;
  buildNative(): Promise<string[]>;
}

async function buildNative({ json }: { json?: boolean }): Promise<void> {
  const builder: Builder = await import(new URL('../../scripts/build/native.js', import.meta.url).href);
  const { compiler } = builder;
  if (!(await builder.hasCompiler())) {
    throw new Error(`no C compiler answers to "${compiler}"; install gcc or clang, or name one in CC`);
  }
  if (process.stderr.isTTY) process.stderr.write(`Compiling with ${compiler}. This can take a minute.\n`);
  const addons = await builder.buildNative().catch((error) => {
    if (!error.stderr) throw error;
    process.stderr.write(error.stderr);
    throw new Error(`${compiler} could not build the addons`);
  });
  const { loadDealerKernels } = await import('../kernels/generated/dealer.js');
  const { backend, shortfall } = await loadDealerKernels();
  await report(json, { addons, backend }, [
    ...addons.map((addon) => `Built ${addon}`),
    `Servers will run on the ${backend} back end${shortfall ? `, because ${shortfall}` : ''}.`,
  ]);
}

export function addBuildNative(program: Command): void {
  program
    .command('build-native')
    .summary('compile the native addons for this machine')
    .description(
      'Compile the native addons into the installed package, with the compiler in CC or else cc. ' +
        'Without them the servers run on WebAssembly, more slowly and on one thread.',
    )
    .option('--json', 'print one line of JSON')
    .addHelpText('after', examples('helix-ot build-native', 'CC=clang helix-ot build-native'))
    .action(buildNative);
}
