// npm start [-- a CSV file with the columns first, last and country] [--port N]
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { Replica, startHelper, startSender } from 'helix-ot/server';

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const DATA = [4, 6].map((family) => beside(`node_modules/@ip-location-db/asn-country/asn-country-ipv${family}.csv`));

/**
 * The ranges are no secret, so the table is public. Leave that option out for ranges of your own that are.
 * @param {string} path
 */
const readRanges = (path) => Replica.fromFile(path, { range: ['first', 'last'], public: true });

/** A table is one file, and the example's data is two, with no header. */
async function readExampleData() {
  const folder = await mkdtemp(join(tmpdir(), 'ranges-'));
  const path = join(folder, 'ranges.csv');
  await writeFile(path, ['first,last,country\n', ...(await Promise.all(DATA.map((file) => readFile(file))))]);
  return readRanges(path).finally(() => rm(folder, { recursive: true }));
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { port: { type: 'string', default: '0' } },
    allowPositionals: true,
  });
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65_535) throw new Error('--port takes a number up to 65535.');
  if (positionals.length > 1) throw new Error('Give one file of ranges, or none.');
  // npm runs a script in the package's folder, and says in INIT_CWD where it was called.
  const own = positionals[0] && resolve(process.env.INIT_CWD ?? '', positionals[0]);
  const ranges = await (own ? readRanges(own) : readExampleData());

  const bundle = await build({ entryPoints: [beside('page.js')], bundle: true, format: 'esm', write: false });
  const files = new Map([
    ['/', { type: 'text/html', body: await readFile(beside('index.html')) }],
    ['/page.js', { type: 'text/javascript', body: bundle.outputFiles[0].contents }],
  ]);
  const server = createServer(({ url = '' }, response) => {
    const file = files.get(url.split('?')[0]);
    response
      .writeHead(file ? 200 : 404, { 'content-type': file?.type ?? 'text/plain' })
      .end(file?.body ?? 'Not found.');
  });
  await once(server.listen(Number(values.port), '127.0.0.1'), 'listening').catch((error) => {
    throw error.code === 'EADDRINUSE' ? new Error(`Port ${values.port} is in use. Choose another with --port.`) : error;
  });
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());

  // One process plays both servers here. A lookup is private only if somebody else runs the helper.
  const origins = [`http://localhost:${port}`, `http://127.0.0.1:${port}`];
  const shared = { server, origins, secret: randomBytes(32).toString('hex') };
  const sender = await startSender({ ...shared, path: '/sender', tables: { ranges }, allowance: 1 });
  await startHelper({ ...shared, path: '/helper', follow: [sender.url] });
  console.log(`Open ${origins[0]}/ to look among ${ranges.count} ranges.`);
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
