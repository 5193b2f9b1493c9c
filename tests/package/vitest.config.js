import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// No alias to the source here: these tests see only what `npm pack` makes.
export default defineConfig({
  test: {
    root: fileURLToPath(new URL('.', import.meta.url)),
    include: ['*.test.js'],
    globalSetup: 'setup.js',
    reporters: 'verbose',
    testTimeout: 180_000,
    hookTimeout: 600_000,
    maxWorkers: 2,
  },
});
