// The examples that run where they are installed, as demo/examples/README.md says.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { binOf, installApp } from './install.js';
import { run, start } from './processes.js';

const { projects, tarball } = inject('packed');
const folder = join(projects, 'installed-examples');

beforeAll(async () => {
  await installApp(folder, tarball);
  await run(folder, [
    'npm',
    'install',
    'esbuild',
    '@zxcvbn-ts/language-common',
    'libphonenumber-js',
    'email-addresses',
  ]);
});

test.each(['passwords', 'blocklist', 'contacts', 'inner-product', 'library', 'price-match'])(
  '%s serves its page',
  async (name) => {
    const script = `node_modules/helix-ot/demo/examples/${name}/server.js`;
    const { match, stop } = await start(folder, [process.execPath, script], /^Open (\S+)/);
    onTestFinished(stop);
    expect(await (await fetch(`${match[1]}page.js`)).text()).toContain('addEventListener("submit"');
  },
);

test('the Python example looks keys up through one child process', async () => {
  await writeFile(join(folder, 'capitals.csv'), 'country,capital\nNorway,Oslo\nPerú,Lima\n');
  const serve = 'sender capitals.csv --key country --value capital --one-server --port 0 --json'.split(' ');
  const { match, stop } = await start(folder, [binOf(folder, 'helix-ot'), ...serve], /"url":"([^"]+)"/);
  onTestFinished(stop);
  const script = 'node_modules/helix-ot/demo/examples/python/lookup.py';
  const { stdout } = await run(folder, ['python3', script, match[1], 'Perú', 'Atlantis', 'Norway']);
  expect(stdout).toBe('Lima\nnot found\nOslo\n');
});
