import { expect } from 'vitest';
import { entryPointResults, found, lookUp, sealedLookUp, useEntryPoints } from './jobs.js';
import { inPage } from './pages.js';

/** Checks a bundler's page in Chromium, with jobs that need each kind of code that is imported on demand. */
export async function expectWorkingPage(url) {
  expect(await inPage('chromium', url, sealedLookUp())).toEqual(found('wasm-simd'));
  expect(await inPage('chromium', url, { ...lookUp(), withoutWebAssembly: true })).toEqual(found('js'));
  expect(await inPage('chromium', url, useEntryPoints())).toEqual(await entryPointResults('wasm-simd'));
}
