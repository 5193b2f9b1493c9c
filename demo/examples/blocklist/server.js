// node demo/examples/blocklist/server.js [--port N] [--encoding LABEL] [file with one word on each line]
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { createPolicy, Replica, startHelper, startSender } from 'helix-ot/server';

/** Each lookup lets a client test one guess, so this is all that stops it from trying a whole dictionary. */
const QUOTA = { rows: 1000, seconds: 86_400 };

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

async function main() {
  const { values: flags, positionals } = parseArgs({
    options: { port: { type: 'string', default: '0' }, encoding: { type: 'string' } },
    allowPositionals: true,
  });
  const words = await Replica.fromFile(positionals[0] ?? beside('blocklist.txt'), {
    format: 'lines',
    key: 'line',
    value: false,
    trim: true,
    comment: '# ',
    encoding: flags.encoding,
  });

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

  // One process plays both servers here. A word is private only if somebody else runs the helper.
  const origins = [`http://127.0.0.1:${port}`, `http://localhost:${port}`];
  const shared = { server, origins, secret: randomBytes(32).toString('hex') };
  const { authorize } = await createPolicy({ quota: QUOTA });
  const sender = await startSender({ ...shared, path: '/sender', tables: { words }, authorize });
  await startHelper({ ...shared, path: '/helper', follow: [sender.url] });
  console.log(`Open ${origins[0]}/`);
}

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
