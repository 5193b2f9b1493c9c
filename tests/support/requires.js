import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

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
