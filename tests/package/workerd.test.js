import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { bundle } from './esbuild.js';
import { CANNOT_SEAL, entryPointResults, found, lookUp, sealedLookUp, useEntryPoints } from './jobs.js';
import { otExtension, uploadToReader, uploadToStalledReader } from './peers.js';

const { Miniflare } = createRequire(join(inject('packed').tools, 'package.json'))('miniflare');

let worker;
beforeAll(async () => {
  // The conditions that Wrangler bundles with, and its way with a .wasm file.
  const folder = await bundle(['edge-worker.js'], {
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    loader: { '.wasm': 'copy' },
  });
  const compiled = readdirSync(folder).filter((name) => name.endsWith('.wasm'));
  worker = new Miniflare({
    cf: false,
    compatibilityDate: '2026-04-01',
    modulesRoot: folder,
    modules: [
      { type: 'ESModule', path: join(folder, 'edge-worker.js') },
      ...compiled.map((name) => ({ type: 'CompiledWasm', path: join(folder, name) })),
    ],
  });
});
afterAll(() => worker?.dispose());

const inWorkerd = async (job) =>
  (await worker.dispatchFetch('http://localhost/', { method: 'POST', body: JSON.stringify(job) })).json();

test('lookups work in requests that overlap, and in a later one', async () => {
  const outcomes = [...(await Promise.all([inWorkerd(lookUp()), inWorkerd(lookUp())])), await inWorkerd(lookUp())];
  expect(outcomes).toEqual(Array(3).fill(found('wasm-simd')));
});

test('an unconditional lookup works', async () => {
  expect(await inWorkerd(lookUp({ security: 'unconditional' }))).toEqual(found('wasm-simd'));
});

test('a pin is refused, since libsodium.js compiles WebAssembly from bytes', async () => {
  expect(await inWorkerd(sealedLookUp())).toEqual(CANNOT_SEAL);
});

test('the other entry points work', async () => {
  expect(await inWorkerd(useEntryPoints())).toEqual(await entryPointResults('wasm-simd'));
});

test('an OT extension works with a sender in Node', async () => {
  const { job, chosen } = await otExtension();
  expect(await inWorkerd(job)).toEqual(chosen);
});

test('with no bufferedAmount, a sender waits for a stalled reader and keeps up with a working one', async () => {
  const { sent, hasBufferedAmount } = await inWorkerd(await uploadToStalledReader(64));
  expect(hasBufferedAmount).toBe(false);
  expect(sent).toBeLessThan(8);
  expect((await inWorkerd(await uploadToReader(64))).sent).toBe(64);
});
