// Runs every linter and the type checker: `node scripts/lint.js [--fix] [path...]`. Paths narrow the C checks.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { BACKEND_FLAGS, COMMON_FLAGS, onEachCore, textsOf } from './build/compile.js';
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

// Every file is checked as portable code. The x86 intrinsics are slow to parse, so each piece of x86 code is checked
// once, through the first file that reaches it.
const reached = new Set();
const units = cFiles
  .filter((file) => file.endsWith('.c'))
  .flatMap((file) => {
    const before = reached.size;
    for (const text of textsOf(file)) if (/HX_BACKEND_X86|HX_HARDWARE_CRYPTO/.test(text)) reached.add(text);
    const backends = [BACKEND_FLAGS.portable, ...(reached.size > before ? [BACKEND_FLAGS.x86] : [])];
    return backends.map((flags) => ({ file, flags }));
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
