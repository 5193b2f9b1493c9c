import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** A folder that lasts as long as the test file, or until the hook `until` runs. `write` returns the path it wrote. */
export function scratch(until = afterAll) {
  const folder = mkdtempSync(join(tmpdir(), 'helix-ot-'));
  until(() => rmSync(folder, { recursive: true }));
  const path = (name) => join(folder, name);
  function write(name, contents) {
    writeFileSync(path(name), contents);
    return path(name);
  }
  return { folder, path, write };
}
