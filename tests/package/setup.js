// Packs the checkout, installs the tarball outside it, and starts a sender and a helper from there for every test.
// PACKAGE_TEST_DIR names a folder to work in and keep, which spares the next run from installing the tools again.
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CHECKOUT, installApp, installTools } from './install.js';
import { run, start } from './processes.js';

export default async function setup({ provide }) {
  const kept = process.env.PACKAGE_TEST_DIR;
  const workspace = kept ?? (await mkdtemp(join(tmpdir(), 'helix-ot-package-')));
  const projects = join(workspace, 'projects');
  await rm(projects, { recursive: true, force: true });
  await mkdir(projects, { recursive: true });

  async function installTarball() {
    const { stdout } = await run(CHECKOUT, ['npm', 'pack', '--json', '--pack-destination', projects]);
    const [{ filename, files }] = JSON.parse(stdout);
    const tarball = join(projects, filename);
    return { tarball, files: files.map(({ path }) => path), app: await installApp(join(projects, 'app'), tarball) };
  }

  const [packed, tools] = await Promise.all([installTarball(), installTools(workspace, 'tools')]);
  const { match, stop } = await start(packed.app, [process.execPath, 'serve.js'], /^\{.*\}$/);
  provide('packed', { ...packed, workspace, projects, tools, servers: JSON.parse(match[0]) });
  return async () => {
    await stop();
    if (!kept) await rm(workspace, { recursive: true, force: true });
  };
}
