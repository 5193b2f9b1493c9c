import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { BROWSERS } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { bundlePage } from './esbuild.js';
import { CANNOT_SEAL, entryPointResults, found, lookUp, lookUpKeys, sealedLookUp, useEntryPoints } from './jobs.js';
import { inPage, site } from './pages.js';

const policy = (scripts) => ({
  'content-security-policy': `default-src 'none'; script-src ${scripts}; connect-src ws://127.0.0.1:* http://127.0.0.1:*`,
});
const FORBIDDEN = policy("'self'");

const { sender, replicaSender, helper } = inject('packed').servers;

let folder;
beforeAll(async () => {
  folder = await bundlePage({ format: 'esm', splitting: true }, ['web-worker.js']);
});

for (const browser of ['chromium', 'firefox']) {
  describe.skipIf(lacks(BROWSERS[browser], browser))(browser, () => {
    /** A job's outcome, and which of the parts that load on demand the browser asked for. */
    async function attempt(job, headers) {
      const { url, requested } = await site(folder, headers);
      const outcome = await inPage(browser, url, job);
      return { outcome, loaded: [...new Set(requested.flatMap((path) => /\b(fallback|seal)-/.exec(path)?.[1] ?? []))] };
    }

    test('a lookup loads neither the js back end nor libsodium.js', async () => {
      expect(await attempt(lookUp())).toEqual({ outcome: found('wasm-simd'), loaded: [] });
    });

    test.each([
      ['decks', { sender: `${sender}/keys`, helper }, []],
      ['two servers', { sender: `${replicaSender}/replica`, helper }, ['query', 'voprf_client']],
      ['a local copy', { sender: `${replicaSender}/replica`, localCopy: true }, ['voprf_client']],
      ['one server', { sender: `${replicaSender}/replica`, oneServer: true }, ['lattice', 'voprf_client']],
      ['a public table on one server', { sender: `${replicaSender}/public`, oneServer: true }, ['lattice']],
    ])('a page for %s loads only the kernels that it needs', async (_, options, modules) => {
      const { url, requested } = await site(folder);
      expect((await inPage(browser, url, lookUpKeys(options, ['key 42']))).records).toEqual(['value 42']);
      // A bundle that is not minified names each of its sources in a comment.
      const code = requested.filter((path) => path.endsWith('.js')).map((path) => readFileSync(join(folder, path)));
      const loaded = Array.from(code.join('\n').matchAll(/^\/\/ .*\/wasm\/(\w+)\.inline\.js$/gm), ([, name]) => name);
      expect(new Set(loaded)).toEqual(new Set(['receiver', ...modules]));
    });

    test('a lookup works in a Web Worker', async () => {
      expect(await attempt({ ...lookUp(), inWorker: true })).toEqual({ outcome: found('wasm-simd'), loaded: [] });
    });

    test("a sealed lookup works, and needs no more of a policy than 'wasm-unsafe-eval'", async () => {
      const result = await attempt(sealedLookUp(), policy("'self' 'wasm-unsafe-eval'"));
      expect(result).toEqual({ outcome: found('wasm-simd'), loaded: ['seal'] });
    });

    test('a lookup works where a policy forbids WebAssembly', async () => {
      expect(await attempt(lookUp(), FORBIDDEN)).toEqual({ outcome: found('js'), loaded: ['fallback'] });
    });

    test('a lookup works where WebAssembly is absent', async () => {
      const result = await attempt({ ...lookUp(), withoutWebAssembly: true });
      expect(result).toEqual({ outcome: found('js'), loaded: ['fallback'] });
    });

    test('a pin is refused, and not ignored, where a policy forbids WebAssembly', async () => {
      expect((await attempt(sealedLookUp(), FORBIDDEN)).outcome).toEqual(CANNOT_SEAL);
    });

    test.each([
      ['wasm-simd', {}],
      ['js', FORBIDDEN],
    ])('the other entry points work on %s', async (backend, headers) => {
      expect((await attempt(useEntryPoints(), headers)).outcome).toEqual(await entryPointResults(backend));
    });
  });
}
