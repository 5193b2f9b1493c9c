import { expect } from 'vitest';
import { entryPointResults, found, lookUp, sealedLookUp, useEntryPoints } from './jobs.js';
import { inPage } from './pages.js';

/** Checks a bundler's page, with jobs that need each kind of code that is imported on demand. */
export async function expectWorkingPage(url, browser = 'chromium') {
  const withWebAssembly = await inPage(browser, url, [sealedLookUp(), useEntryPoints()]);
  expect(withWebAssembly).toEqual([found('wasm-simd'), await entryPointResults('wasm-simd')]);
  expect(await inPage(browser, url, { ...lookUp(), withoutWebAssembly: true })).toEqual(found('js'));
}
