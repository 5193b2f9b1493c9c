// Browsers look WordNet's words up from one server, which the installed command runs.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { readWordNet } from '../../dist/cli/demo/wordnet.js';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { bundlePage } from './esbuild.js';
import { binOf } from './install.js';
import { lookUpKeys } from './jobs.js';
import { inPage, site } from './pages.js';
import { start } from './processes.js';

const { app, projects } = inject('packed');

let folder;
let sender;
let words;
beforeAll(async () => {
  words = new Map((await readWordNet()).words);
  const file = join(projects, 'dictionary.jsonl');
  await writeFile(file, Array.from(words, ([word, senses]) => JSON.stringify({ word, senses })).join('\n'));
  const flags = '--key word --value senses --one-server --port 0 --json'.split(' ');
  sender = await start(app, [binOf(app, 'helix-ot'), 'sender', file, ...flags], /"url":"([^"]+)"/);
  folder = await bundlePage({ format: 'esm', splitting: true, minify: true });
});
afterAll(() => sender?.stop());

for (const browser of ['chromium', 'firefox']) {
  describe.skipIf(lacks(BROWSERS[browser], browser))(browser, () => {
    test('finds words from all over the dictionary, and misses one that it lacks', async () => {
      const keys = [...[...words.keys()].filter((_, i) => i % 10_000 === 0), 'break', 'ice cream', 'no such word'];
      const job = lookUpKeys({ sender: sender.match[1], oneServer: true }, keys);
      const outcome = await inPage(browser, (await site(folder)).url, job);
      const records = keys.map((key) => words.get(key) ?? null);
      expect(outcome).toEqual({ backend: 'wasm-simd', retrieval: 'one-server', records });
    });
  });
}
