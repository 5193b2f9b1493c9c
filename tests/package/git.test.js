import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, inject, test } from 'vitest';
import { CHECKOUT, installApp } from './install.js';
import { NATIVE, nodeTest } from './programs.js';

test('the last commit installs from a git URL, and does a lookup on its addon', { timeout: 1_200_000 }, async () => {
  const url = `git+${pathToFileURL(resolve(CHECKOUT))}`;
  const project = await installApp(join(inject('packed').projects, 'from-git'), url);
  expect(await nodeTest(project, NATIVE)).not.toContain('slower');
});
