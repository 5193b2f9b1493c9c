import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { installProject } from './install.js';
import { entryPointResults, found, lookUp, sealedLookUp, useEntryPoints } from './jobs.js';
import { run } from './processes.js';
import { NATIVE } from './programs.js';
import { RECIPES } from './recipes.js';

const packed = inject('packed');
const { app, servers } = packed;
const [[required, imported], [config, command]] = [RECIPES['`require`'], RECIPES.Jest];

test.each([
  ['require', required, []],
  ['import(), where require cannot load an ES module', imported, ['--no-experimental-require-module']],
])('a CommonJS program does a lookup by %s', async (_, recipe, flags) => {
  const program = `(async () => {
    ${recipe}
    const table = await connect(${JSON.stringify({ sender: `${servers.sender}/records`, helper: servers.helper })});
    console.log(text(await table.get(777)));
    await table.close();
  })();`;
  const { stdout } = await run(app, [process.execPath, ...flags, '--input-type=commonjs', '--eval', program]);
  expect(stdout).toBe('record 777\n');
});

test('require loads every entry point', async () => {
  const { exports } = JSON.parse(readFileSync(join(app, 'node_modules/helix-ot/package.json'), 'utf8'));
  const program = Object.keys(exports).map((path) => `require('helix-ot${path.slice(1)}');`);
  expect((await run(app, [process.execPath, '--input-type=commonjs', '--eval', program.join('')])).stderr).toBe('');
});

describe('Jest runs', () => {
  let project;
  let env;
  beforeAll(async () => {
    project = await installProject(packed, 'jest');
    writeFileSync(join(project, 'jest.config.js'), config);
    const jobs = [
      [lookUp(), found(NATIVE)],
      [sealedLookUp(), found(NATIVE)],
      [useEntryPoints(), await entryPointResults(NATIVE)],
    ];
    env = { JOBS: JSON.stringify(jobs), npm_config_offline: 'true' };
  });
  const PASSED = /^Tests: +4 passed, 4 total$/m;

  test('tests that use require', async () => {
    const { stderr } = await run(project, ['npx', 'jest', '--no-cache', '--runTestsByPath', 'lookup.test.js'], env);
    expect(stderr).toMatch(PASSED);
  });

  test('a build under fake timers', async () => {
    const { stderr } = await run(project, ['npx', 'jest', '--runTestsByPath', 'timers.test.js'], env);
    expect(stderr).toMatch(/^Tests: +1 passed, 1 total$/m);
  });

  test('tests that are ES modules', async () => {
    const source = readFileSync(join(project, 'lookup.test.js'), 'utf8');
    writeFileSync(
      join(project, 'module.test.mjs'),
      source.replace(/const (.*) = require\((.*)\)/g, 'import $1 from $2'),
    );
    writeFileSync(join(project, 'jest.config.js'), 'module.exports = {};');
    const { stderr } = await run(project, ['bash', '-c', `${command.trim()} module.test.mjs`], env);
    expect(stderr).toMatch(PASSED);
  });
});
