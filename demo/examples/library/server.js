// node demo/examples/library/server.js [--port N] [--credits N] [folder of documents]
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { createPolicy, Replica, startHelper, startSender } from 'helix-ot/server';

const MONTH_SECONDS = 30 * 86_400;

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/**
 * A replica does not store its keys, so the list that readers choose from travels as its public metadata.
 * @param {string} folder
 */
async function titlesIn(folder) {
  return (await readdir(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)).replaceAll(sep, '/'))
    .filter((title) => !/(^|\/)\./.test(title))
    .sort();
}

async function main() {
  const { values: flags, positionals } = parseArgs({
    options: { port: { type: 'string', default: '0' }, credits: { type: 'string', default: '2' } },
    allowPositionals: true,
  });
  const folder = positionals[0] ?? beside('documents');
  const { authorize } = await createPolicy({ quota: { rows: Number(flags.credits), seconds: MONTH_SECONDS } });
  const library = await Replica.fromFile(folder, { metadata: await titlesIn(folder) });

  const bundle = await build({ entryPoints: [beside('page.js')], bundle: true, format: 'esm', write: false });
  const files = new Map([
    ['/', { type: 'text/html', body: await readFile(beside('index.html')) }],
    ['/page.js', { type: 'text/javascript', body: bundle.outputFiles[0].contents }],
  ]);
  const server = createServer(({ url = '' }, response) => {
    const file = files.get(url.split('?')[0]);
    if (file) response.writeHead(200, { 'content-type': file.type }).end(file.body);
    else response.writeHead(404).end();
  });
  await once(server.listen(Number(flags.port), '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());

  // One process plays both servers here. A purchase is private only if somebody else runs the helper.
  const origins = [`http://127.0.0.1:${port}`, `http://localhost:${port}`];
  const shared = { server, origins, secret: randomBytes(32).toString('hex') };
  const sender = await startSender({ ...shared, path: '/sender', tables: { library }, allowance: 1, authorize });
  await startHelper({ ...shared, path: '/helper', follow: [sender.url] });
  console.log(`Open ${origins[0]}/`);
}

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
