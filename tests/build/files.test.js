import { mkdirSync, symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { expect, test } from 'vitest';
import { listFiles, root } from '../../scripts/build/files.js';
import { scratch } from '../support/scratch.js';

const { folder, path, write } = scratch();

test('a listing leaves out installed packages, which in an example link back to the checkout', () => {
  mkdirSync(path('example/node_modules'), { recursive: true });
  symlinkSync(folder, path('example/node_modules/helix-ot'));
  for (const name of ['top.js', 'example/page.js', 'example/page.html', 'example/node_modules/other.js'])
    write(name, '');
  const from = relative(root, folder);
  expect(listFiles(from, /\.js$/)).toEqual([`${from}/example/page.js`, `${from}/top.js`]);
});
