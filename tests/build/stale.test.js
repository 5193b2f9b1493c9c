import { mkdirSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { removeStaleModules, removeStaleOutput } from '../../scripts/stale.js';
import { scratch } from '../support/scratch.js';

function checkoutWith(files) {
  const { folder, path, write } = scratch(onTestFinished);
  for (const file of files) {
    mkdirSync(dirname(path(file)), { recursive: true });
    write(file, '');
  }
  return folder;
}

const listing = (folder) => readdirSync(folder, { recursive: true }).sort();

test('what was compiled from a moved file is removed, and nothing else', () => {
  const kept = [
    ...['src-ts/new/a.ts', 'dist/new/a.js', 'dist/new/a.d.ts'],
    ...['src-ts/bin.cts', 'dist/bin.cjs', 'dist/bin.d.cts'],
    ...['dist/.tsbuildinfo', 'dist/demo/index.html', 'dist/wasm/aes.wasm'],
  ];
  const root = checkoutWith([
    ...kept,
    'dist/a.js',
    'dist/a.d.ts',
    'dist/bin.js',
    'dist/new/b.js',
    'dist/old/deep/a.js',
  ]);
  removeStaleOutput(root);
  expect(listing(root)).toEqual(listing(checkoutWith(kept)));
});

test('what was generated for a removed module of kernels is removed', () => {
  const filesOf = (name) => [`src-ts/kernels/generated/${name}.ts`, `dist/wasm/${name}.inline.js`];
  const root = checkoutWith([...filesOf('aes'), ...filesOf('aes2')]);
  removeStaleModules(root, ['aes']);
  expect(listing(root)).toEqual(listing(checkoutWith(filesOf('aes'))));
});
