// node demo/examples/passwords/server.js [--port N] [--encoding LABEL] [file with one password on each line]
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { Replica, startSender } from 'helix-ot/server';

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** This list is all in lower case. */
async function commonPasswords() {
  const { dictionary } = await import('@zxcvbn-ts/language-common');
  /** @type {[string, string][]} */
  const entries = dictionary['passwords-common'].map((password) => [password, '']);
  return Replica.fromEntries(entries, { public: true, ignoreCase: true, duplicates: 'first' });
}

/**
 * Space and `#` can be part of a password, so each line is taken as it is.
 * @param {string} file
 * @param {string} [encoding]
 */
const passwordsIn = (file, encoding) =>
  Replica.fromFile(file, { public: true, format: 'lines', key: 'line', value: false, trim: false, encoding });

async function main() {
  const { values: flags, positionals } = parseArgs({
    options: { port: { type: 'string', default: '0' }, encoding: { type: 'string' } },
    allowPositionals: true,
  });
  const passwords = await (positionals.length > 0 ? passwordsIn(positionals[0], flags.encoding) : commonPasswords());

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

  const origins = [`http://127.0.0.1:${port}`, `http://localhost:${port}`];
  await startSender({ server, origins, path: '/sender', tables: { passwords }, oneServer: ['passwords'] });
  console.log(`Open ${origins[0]}/`);
}

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
