import { randomInt } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { Circuit } from '../../dist/2pc.js';
import { aes128, randomCircuit } from '../2pc/circuits.js';
import { launch, newPage } from '../browser/support.js';
import { LONG_TASK, mostWorkInTask } from '../browser/work.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { bundle } from './esbuild.js';
import { site } from './pages.js';
import { start } from './processes.js';

const { app } = inject('packed');

describe.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('Chromium, with a native garbler over a WebSocket', () => {
  let [browser, folder] = [];
  beforeAll(async () => {
    folder = await bundle(['circuit-evaluator.js'], { format: 'iife', globalName: 'circuits' });
    await writeFile(join(folder, 'index.html'), '<!doctype html><body><script src="circuit-evaluator.js"></script>');
    browser = await launch();
  });
  afterAll(() => browser?.close());

  async function compute(page, text, garblers, input) {
    const file = join(folder, 'circuit.txt');
    await writeFile(file, text);
    const { match, stop } = await start(app, [process.execPath, 'circuit-garbler.js', file, garblers], /^ws:.*/);
    onTestFinished(stop);
    await page.goto((await site(folder)).url);
    return page.evaluate((job) => globalThis.circuits.evaluate(job), { url: match[0], text, input });
  }

  test('computes the AES-128 example of FIPS 197', async () => {
    const [key, block] = ['0x000102030405060708090a0b0c0d0e0f', '0x00112233445566778899aabbccddeeff'];
    const result = await compute(await newPage(browser), aes128().fashion, key, block);
    expect(result).toEqual({ backend: 'wasm-simd', output: '69c4e0d86a7b0430d8cdb78070b4c55a' });
  });

  test('has no long task in a circuit of five chunks', async () => {
    const text = randomCircuit(randomInt, { inputs: [64, 64], outputs: [64], gates: 300_000, kinds: 'XOR AND' });
    const [page, [answer]] = [await newPage(browser), Circuit.parse(text).evaluate([2n ** 64n - 59n, 3n ** 40n])];
    const visit = async () => {
      const { output } = await compute(page, text, String(2n ** 64n - 59n), String(3n ** 40n));
      expect(output).toBe(answer.toString(16));
    };
    expect(await mostWorkInTask(browser, page, visit)).toBeLessThan(LONG_TASK);
  });
});

test.each([
  ['helix-ot', false],
  ['helix-ot/ot', false],
  ['helix-ot/2pc', true],
])('whether %s brings in the circuits is %s', async (entry, expected) => {
  const options = {
    absWorkingDir: app,
    entryPoints: [entry],
    bundle: true,
    format: 'esm',
    write: false,
    metafile: true,
  };
  const inputs = Object.keys((await build(options)).metafile.inputs);
  expect(inputs.some((path) => /\/2pc\/|\/circuit\./.test(path))).toBe(expected);
});
