import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// No alias to the source here: the run uses the built package.
export default defineConfig({
  test: { root: fileURLToPath(new URL('.', import.meta.url)), disableConsoleIntercept: true, hookTimeout: 60_000 },
});
