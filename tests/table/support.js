import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';

/** Expects an OtError with this code, and this in its message. */
export async function refused(promise, code, message) {
  await expect(promise).rejects.toMatchObject({ name: 'OtError', code });
  await expect(promise).rejects.toThrow(message);
}

/** A folder that lasts as long as the test file. `write` returns the path it wrote. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'helix-ot-table-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const path = (name) => join(folder, name);
  const write = (name, content) => {
    writeFileSync(path(name), content);
    return path(name);
  };
  return { folder, path, write };
}
