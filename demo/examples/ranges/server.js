// npm start [-- files with "first address,last address,country" on each line] [--port N]
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { Replica, startHelper, startSender } from 'helix-ot/server';
import { bitsOf, bucketsOf } from './ranges.js';

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const DATA = [4, 6].map((family) => beside(`node_modules/@ip-location-db/asn-country/asn-country-ipv${family}.csv`));
/** A bucket holds at most this share of the ranges, so that all the prefixes fit in the 48 KiB of metadata. */
const BUCKET_SHARE = 1 / 500;

/** @param {string} path */
async function readSpans(path) {
  // npm runs a script in the package's folder, and says in INIT_CWD where it was called.
  const text = await readFile(resolve(process.env.INIT_CWD ?? '', path), 'utf8').catch(({ code }) => {
    throw new Error(code === 'ENOENT' ? `There is no file ${path}.` : `Cannot read ${path} (${code}).`);
  });
  return text.split('\n').flatMap((line, i) => {
    if (!line.trim()) return [];
    const [from, to = '', country = ''] = line.split(',').map((field) => field.trim());
    const [first, last] = [bitsOf(from), bitsOf(to)];
    if (!first || !last || first[0] !== last[0] || first > last || !/^[A-Z]{2}$/.test(country)) {
      throw new Error(`Line ${i + 1} of ${path} is not a range such as 1.0.0.0,1.0.0.255,AU.`);
    }
    return { first, last, range: /** @type {import('./ranges.js').Range} */ ([from, to, country]) };
  });
}

/** @param {string[]} paths */
async function buildReplica(paths) {
  const spans = (await Promise.all(paths.map(readSpans))).flat().sort((a, b) => (a.first < b.first ? -1 : 1));
  if (spans.length === 0) throw new Error(`There are no ranges in ${paths.join(' or ')}.`);
  const overlap = spans.find(({ first }, i) => i > 0 && first <= spans[i - 1].last);
  if (overlap) throw new Error(`The range from ${overlap.range[0]} to ${overlap.range[1]} overlaps another.`);

  const buckets = bucketsOf(spans, Math.max(64, spans.length * BUCKET_SHARE));
  const records = buckets.map(({ ranges }) => JSON.stringify(ranges));
  return Replica.fromRecords(records, { compress: true, metadata: { prefixes: buckets.map(({ prefix }) => prefix) } });
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { port: { type: 'string', default: '0' } },
    allowPositionals: true,
  });
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65_535) throw new Error('--port takes a number up to 65535.');
  const ranges = await buildReplica(positionals.length > 0 ? positionals : DATA);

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
  console.log(`Open ${origins[0]}/ to look among ${ranges.count} buckets of ranges.`);
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
