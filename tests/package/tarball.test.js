import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { PAGES, receiverBundle } from '../support/bundle.js';
import { binOf } from './install.js';
import { run } from './processes.js';
import { RECIPES } from './recipes.js';

const { app, files, tarball, tools } = inject('packed');
const read = (path) => readFileSync(join(app, 'node_modules/helix-ot', path), 'utf8');
const manifest = JSON.parse(read('package.json'));

const targetsOf = (map) => (typeof map === 'string' ? [map] : Object.values(map).flatMap(targetsOf));

test('installing runs no script, of helix-ot or of a dependency', () => {
  const { packages } = JSON.parse(readFileSync(join(app, 'package-lock.json'), 'utf8'));
  expect(packages).toHaveProperty(['node_modules/helix-ot']);
  expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([]);
  expect(files).not.toContain('binding.gyp');
});

test('the tarball holds every file that its manifest names, for each WebAssembly module', () => {
  const modules = files.filter((path) => path.endsWith('.wasm')).map((path) => posix.basename(path, '.wasm'));
  expect(modules).toContain('receiver');
  const needed = [
    ...targetsOf([manifest.exports, manifest.imports, manifest.bin]),
    'dist/wasm/*.fallback.js',
    `native/${process.platform}-${process.arch}/portable.node`,
    'LICENSE',
  ].flatMap((target) => modules.map((module) => posix.normalize(target.replace('*', module))));
  expect(needed.filter((path) => !files.includes(path))).toEqual([]);
});

test('the tarball holds nothing else of the checkout', () => {
  const shipped =
    /^((dist|native|src-c|scripts\/build|docs|demo\/examples)\/[^.]|(package\.json|README\.md|CHANGELOG\.md|LICENSE)$)/;
  expect(files.filter((path) => !shipped.test(path) || path.includes('node_modules'))).toEqual([]);
});

test('every link in the manual leads to a file and a heading of the installed package', () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  const links = files
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) =>
      [...read(page).matchAll(/\]\(([^):#\s]*)(?:#([^)]+))?\)/g)].map(([, link, anchor]) => ({
        page,
        target: link ? posix.join(page, '..', link) : page,
        anchor,
      })),
    );
  const works = ({ target, anchor }) =>
    existsSync(join(app, 'node_modules/helix-ot', target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(links.map(({ target }) => target)).toContain('demo/examples/contacts/README.md');
  expect(links.filter((link) => !works(link))).toEqual([]);
});

test.each(Object.keys(PAGES))('the bundle for %s is within its budget, and holds no other package', async (page) => {
  const { onDemand, budget } = PAGES[page];
  const { gzipBytes, inputs } = (await receiverBundle(app))(onDemand);
  expect(inputs).toContain('node_modules/helix-ot/dist/wasm/receiver.inline.js');
  expect(inputs.filter((path) => !path.startsWith('node_modules/helix-ot/dist/'))).toEqual([]);
  expect(gzipBytes).toBeLessThanOrEqual(budget);
});

test('docs/guide/runtimes.md has no recipe but those that extension.slow.test.js and commonjs.test.js run', () => {
  const counts = Object.entries(RECIPES).map(([heading, blocks]) => [heading, blocks.length]);
  expect(Object.fromEntries(counts)).toEqual({ 'Browser extensions': 4, '`require`': 2, Jest: 2 });
});

test('publint has nothing to say', async () => {
  const { stdout } = await run(tools, [binOf(tools, 'publint'), 'run', tarball, '--strict']);
  expect(stdout).toContain('All good');
});

test('the types are not wrong, for a package of ES modules', async () => {
  const flags = ['--no-definitely-typed', '--ignore-rules', 'cjs-resolves-to-esm'];
  const { stdout } = await run(tools, [binOf(tools, 'attw'), tarball, ...flags]);
  expect(stdout).toContain('No problems found');
});

describe('the declarations pass a strict check, libraries included,', () => {
  const STRICT = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, noEmit: true, types: [] };

  test.each([
    ['for browsers, without Node', ['everywhere.ts'], { module: 'preserve', lib: ['ES2022', 'DOM'] }],
    [
      'for Node, without the DOM',
      ['everywhere.ts', 'server.ts'],
      { module: 'nodenext', lib: ['ES2022'], types: ['node'] },
    ],
  ])('%s', async (_, sources, options) => {
    const config = join(app, `types/${options.module}.json`);
    const compilerOptions = { ...STRICT, target: 'ES2022', ...options };
    writeFileSync(config, JSON.stringify({ files: sources, compilerOptions }));
    const { stdout } = await run(app, [binOf(tools, 'tsc'), '--project', config, '--listFiles']);
    expect(stdout.includes('@types/node')).toBe(sources.includes('server.ts'));
  });
});
