import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const processor = existsSync('/proc/cpuinfo') ? readFileSync('/proc/cpuinfo', 'utf8') : '';

/** Whether Linux says that the avx512 back end can run. Every processor with these has the rest of what it needs. */
export const HAS_AVX512 = ['avx512ifma', 'avx512_vbmi2', 'gfni', 'vaes'].every((flag) => processor.includes(flag));

/** The path of the first of these programs on PATH. */
export function findProgram(...names) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** For `describe.skipIf(lacks(thing, 'its name'))`. A skip is announced, and in CI it is a failure. */
export function lacks(found, what) {
  if (found) return false;
  if (process.env.CI) throw new Error(`CI skips no test, and this one needs ${what}`);
  process.stderr.write(`\n*** SKIPPING the tests that need ${what} ***\n`);
  return true;
}
