// Runs every linter and the type checker: `node scripts/lint.js [--fix] [path...]`. Paths narrow the C checks.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { BACKEND_FLAGS, COMMON_FLAGS, flagsOf, onEachCore, textsOf } from './build/compile.js';
import { cached, fromRoot, listFiles, root, run } from './build/files.js';
import { nodeHeaders } from './build/native.js';

const { values, positionals } = parseArgs({ options: { fix: { type: 'boolean' } }, allowPositionals: true });

/**
 * @param {string} command
 * @param {...string} args
 */
function check(command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit' });
  if (error) console.error(`${command}: ${error.message}`);
  if (status !== 0) process.exitCode = 1;
}

const cFiles = [...listFiles('src-c', /\.[ch]$/), ...listFiles('tests', /^tests\/(?!peers).*\.[ch]$/)].filter(
  (file) => positionals.length === 0 || positionals.some((path) => file.startsWith(path)),
);

check('npx', 'biome', 'check', '--error-on-warnings', ...(values.fix ? ['--write'] : []));
check('node', 'scripts/imports.js');
check('npx', 'tsc', '--strict');
check('npx', 'tsc', '--strict', '-p', 'scripts');
check('npx', 'tsc', '--strict', '-p', 'demo');
if (cFiles.length > 0) check('clang-format', ...(values.fix ? ['-i'] : ['--dry-run', '-Werror']), ...cFiles);

// Every file is checked as portable code. The x86 intrinsics are slow to parse, so each piece of a back end's own code is
// checked once, through the first file that reaches it.
const OWN_CODE = [
  { flags: BACKEND_FLAGS.x86, mark: /HX_BACKEND_X86|HX_HARDWARE_CRYPTO/, reached: new Set() },
  { flags: BACKEND_FLAGS.avx512, mark: /HX_BACKEND_AVX512|HX_VECTOR_LEN == 64/, reached: new Set() },
];
const units = cFiles
  .filter((file) => file.endsWith('.c'))
  .flatMap((file) => {
    const backends = OWN_CODE.filter(({ mark, reached }) => {
      const before = reached.size;
      for (const text of textsOf(file)) if (mark.test(text)) reached.add(text);
      return reached.size > before;
    });
    return [BACKEND_FLAGS.portable, ...backends.map(({ flags }) => flagsOf(file, flags))].map((flags) => ({
      file,
      flags,
    }));
  });
const tidyVersion = await run('clang-tidy', ['--version']);
await onEachCore(units, async ({ file, flags }) => {
  const compilerFlags = [...COMMON_FLAGS, ...flags, '-isystem', nodeHeaders, '-fno-caret-diagnostics'];
  const args = ['--quiet', file, '--', ...compilerFlags];
  const inputs = [tidyVersion, readFileSync(fromRoot('.clang-tidy')), ...args, ...textsOf(file)];
  await cached('tidy', inputs, async (verdict) => writeFileSync(verdict, await run('clang-tidy', args))).catch(
    (failure) => {
      console.error(failure.stdout || failure.message);
      process.exitCode = 1;
    },
  );
});
