// node demo/examples/blocklist/server.js [--port N] [--encoding LABEL] [file with one word on each line]
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { darkMatter, generatePrfKey } from 'helix-ot/prf';
import { oprfHelper, oprfSender, startHelper, startSender } from 'helix-ot/server';
import { readWords } from './words.js';

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

async function main() {
  const { values: flags, positionals } = parseArgs({
    options: { port: { type: 'string', default: '0' }, encoding: { type: 'string', default: 'utf-8' } },
    allowPositionals: true,
  });
  const words = await readWords(positionals[0] ?? beside('blocklist.txt'), flags.encoding);

  const key = generatePrfKey();
  const prf = await darkMatter(key);
  // Sorted, so that a value's place says nothing of its word.
  const values = words.map((word) => prf.evaluate(word)).sort(Buffer.compare);

  const secret = randomBytes(32).toString('hex');
  const helper = await startHelper({ secret, services: [oprfHelper()] });
  const sender = await startSender({ secret, helper: helper.url, tables: {}, services: [oprfSender(key)] });

  const list = { sender: sender.url, helper: helper.url, id: [...key.id], values: values.map((value) => [...value]) };
  const bundle = await build({ entryPoints: [beside('page.js')], bundle: true, format: 'esm', write: false });
  const files = new Map([
    ['/', { type: 'text/html; charset=utf-8', body: await readFile(beside('index.html')) }],
    ['/page.js', { type: 'text/javascript', body: bundle.outputFiles[0].contents }],
    ['/blocklist.json', { type: 'application/json', body: JSON.stringify(list) }],
  ]);

  const site = createServer((request, response) => {
    const file = files.get(request.url ?? '');
    if (file) response.writeHead(200, { 'content-type': file.type }).end(file.body);
    else response.writeHead(404).end();
  });
  await once(site.listen(Number(flags.port), '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (site.address());
  console.log(`Open http://127.0.0.1:${port}/`);
}

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
