// Yarn's Plug'n'Play has no node_modules, refuses undeclared imports, and replaces parts of node:fs.
import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, inject, test } from 'vitest';
import { binOf, CHECKOUT, installTools } from './install.js';
import { entryPointResults, found, sealedLookUp, useEntryPoints } from './jobs.js';
import { run } from './processes.js';
import { NATIVE } from './programs.js';

const { projects, tarball, workspace } = inject('packed');
const project = join(projects, 'yarn');

let yarn;
beforeAll(async () => {
  const program = binOf(await installTools(workspace, 'slow-tools'), 'yarn');
  const registry = (await run(workspace, ['npm', 'config', 'get', 'registry'])).stdout.trim();
  const env = {
    YARN_NODE_LINKER: 'pnp',
    YARN_NPM_REGISTRY_SERVER: registry,
    YARN_UNSAFE_HTTP_WHITELIST: new URL(registry).hostname,
    YARN_GLOBAL_FOLDER: join(workspace, 'yarn-cache'),
    YARN_ENABLE_TELEMETRY: 'false',
    YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
  };
  yarn = async (...args) => (await run(project, [program, ...args], env)).stdout;
  await cp(join(CHECKOUT, 'tests/package/app'), project, { recursive: true });
  await writeFile(join(project, 'yarn.lock'), '');
  await yarn('add', `helix-ot@file:${tarball}`);
});

test('a sealed lookup and the other entry points work, on the addon', async () => {
  const attempt = async (job) => JSON.parse(await yarn('node', 'command.js', JSON.stringify(job)));
  expect(await attempt(sealedLookUp())).toEqual(found(NATIVE));
  expect(await attempt(useEntryPoints())).toEqual(await entryPointResults(NATIVE));
});

test('the command writes a key and packs a table twice, and a server reads that table', async () => {
  await writeFile(join(project, 'animals.csv'), 'name,sound\nant,none\nbee,buzz\n');
  await yarn('helix-ot', 'keygen', 'server.key');
  for (let i = 0; i < 2; i++)
    await yarn('helix-ot', 'pack', 'animals.csv', '--key', 'name', '--output', 'animals.table');
  expect(JSON.parse(await yarn('node', 'files.js', 'animals.table', 'bee'))).toEqual({ name: 'bee', sound: 'buzz' });
});

test('the command publishes a replica', async () => {
  await writeFile(join(project, 'words.csv'), 'word,meaning\nant,an insect\n');
  const flags = ['--key', 'word', '--name', 'words', '--to', 'public', '--state', 'private', '--json'];
  expect(JSON.parse(await yarn('helix-ot', 'publish', 'words.csv', ...flags))).toMatchObject({ name: 'words' });
});
