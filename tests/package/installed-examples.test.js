// The examples that run where they are installed, as demo/examples/README.md says.
import { join } from 'node:path';
import { beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { installApp } from './install.js';
import { run, start } from './processes.js';

const { projects, tarball } = inject('packed');
const folder = join(projects, 'installed-examples');

beforeAll(async () => {
  await installApp(folder, tarball);
  await run(folder, ['npm', 'install', 'esbuild', 'libphonenumber-js', 'email-addresses']);
});

test.each(['blocklist', 'contacts', 'inner-product'])('%s serves its page', async (name) => {
  const script = `node_modules/helix-ot/demo/examples/${name}/server.js`;
  const { match, stop } = await start(folder, [process.execPath, script], /^Open (\S+)/);
  onTestFinished(stop);
  expect(await (await fetch(`${match[1]}page.js`)).text()).toContain('addEventListener("submit"');
});
