import { fileURLToPath } from 'node:url';
import { configDefaults, defineConfig } from 'vitest/config';

const source = (path) => fileURLToPath(new URL(`src-ts/${path}`, import.meta.url));

export default defineConfig({
  resolve: {
    // Tests import the package by name, as users do, and get its TypeScript source.
    alias: [
      { find: /^helix-ot$/, replacement: source('index.ts') },
      { find: /^helix-ot\/(\w+)$/, replacement: source('$1.ts') },
      { find: '#native', replacement: source('kernels/node/native.ts') },
      { find: '#websocket', replacement: source('channel/node/dial.ts') },
    ],
  },
  test: {
    include: ['tests/**/*.test.js'],
    exclude: [...configDefaults.exclude, 'tests/package/**', 'tests/soak/**'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    expect: { poll: { timeout: 10_000 } },
    server: { deps: { external: [/\/dist\//] } },
  },
});
