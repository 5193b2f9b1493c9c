// npm start [-- catalogue.json] [--port N] [--credits N]
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, watchFile } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { createPolicy, Publisher, Replica, startHelper, startSender } from 'helix-ot/server';
import { createServer } from 'vite';

const MONTH_SECONDS = 30 * 86_400;
const MAX_METADATA_BYTES = 48 * 1024;
const FIELDS = ['id', 'title', 'price', 'text'];

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/**
 * Splits the file into the records that are sold, and the metadata that everyone sees.
 * @param {string} path
 */
async function readCatalogue(path) {
  /** @type {Record<string, string>[]} */
  const items = await readFile(path)
    .then((bytes) => JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)))
    .catch(({ code }) => {
      throw new Error(code === 'ENOENT' ? `There is no file ${path}.` : `Cannot read ${path} as JSON in UTF-8.`);
    });
  if (!Array.isArray(items) || !items.every((item) => FIELDS.every((field) => typeof item?.[field] === 'string'))) {
    throw new Error(`${path} must be a list of items, each with the strings ${FIELDS.join(', ')}.`);
  }
  const set = new Map(items.map(({ id, text }) => [id, JSON.stringify({ text })]));
  if (set.size < items.length) throw new Error(`Two items in ${path} have the same id.`);
  const metadata = items.map(({ id, title, price }) => [id, title, price]);
  const bytes = Buffer.byteLength(JSON.stringify(metadata));
  if (bytes > MAX_METADATA_BYTES) {
    throw new Error(
      `The ids, titles and prices in ${path} take ${bytes} bytes, and a replica's metadata holds ${MAX_METADATA_BYTES}. ` +
        'Shorten them, or split the items among several shops.',
    );
  }
  return { set, metadata };
}

/**
 * Publishes the file, and each change to it. A publisher keeps the table's key from one version to the next, as
 * `sender.replace` would not, and a receipt is good only under the same key.
 * @param {string} path
 */
async function publishCatalogue(path) {
  const { set, metadata } = await readCatalogue(path);
  const temporary = mkdtempSync(join(tmpdir(), 'catalogue-'));
  process.on('exit', () => rmSync(temporary, { recursive: true }));
  process.on('SIGINT', () => process.exit());
  const folder = join(temporary, 'public');
  const publisher = await Publisher.open({ name: 'catalogue', folder, state: join(temporary, 'private') });
  await publisher.publish(set, { metadata });

  // An update deletes nothing. A withdrawn item leaves the list, but whoever has just paid for it can still fetch it.
  watchFile(path, { interval: 250 }, () =>
    readCatalogue(path)
      .then((changes) => publisher.update(changes))
      .catch((error) => console.error(`The catalogue stays as it was: ${error.message}`)),
  );
  const { publisherKey, tableKeyFile } = publisher;
  return Replica.follow({ source: folder, publisherKey, tableKeyFile, pollMs: 250 });
}

/**
 * Tells a customer their balance. A request for no rows costs nothing, and the quota still reports what is left.
 * @param {import('helix-ot/server').Policy['authorize']} authorize
 * @returns {import('vite').Connect.NextHandleFunction}
 */
function balances(authorize) {
  const nothing = { table: 'catalogue', rows: 0, token: undefined, session: false };
  return async ({ socket }, response, fail) => {
    try {
      await authorize(nothing, { address: `${socket.remoteAddress}` }, ({ remaining }) => response.end(`${remaining}`));
    } catch (error) {
      fail(error);
    }
  };
}

async function main() {
  const { values, positionals } = parseArgs({
    // The port is fixed, because a browser keeps a page's purchases under its origin.
    options: { port: { type: 'string', default: '5173' }, credits: { type: 'string', default: '3' } },
    allowPositionals: true,
  });
  const [port, credits] = [Number(values.port), Number(values.credits)];
  if (!/^[1-9]\d*$/.test(values.port) || port > 65_535) throw new Error('--port takes a number from 1 to 65535.');
  if (!/^[1-9]\d*$/.test(values.credits)) throw new Error('--credits takes a whole number above zero.');
  // npm runs a script in the package's folder, and says in INIT_CWD where it was called.
  const path = resolve(process.env.INIT_CWD ?? '', positionals[0] ?? beside('catalogue.json'));
  const catalogue = await publishCatalogue(path);
  const { authorize } = await createPolicy({ quota: { rows: credits, seconds: MONTH_SECONDS } });

  const vite = await createServer({
    root: beside('page'),
    logLevel: 'warn',
    plugins: [
      { name: 'credits', configureServer: ({ middlewares }) => void middlewares.use('/credits', balances(authorize)) },
    ],
    // Without `allow`, Vite would serve this whole folder, and give catalogue.json away.
    server: { host: '127.0.0.1', port, strictPort: true, fs: { allow: [beside('page')] } },
  });
  await vite.listen().catch((error) => {
    throw /in use/.test(error.message) ? new Error(`Port ${port} is in use. Choose another with --port.`) : error;
  });

  // One process plays both servers here. A purchase is private only if somebody else runs the helper.
  const server = /** @type {import('node:http').Server} */ (vite.httpServer);
  const origins = [`http://localhost:${port}`, `http://127.0.0.1:${port}`];
  const shared = { server, origins, secret: randomBytes(32).toString('hex') };
  const shop = await startSender({ ...shared, path: '/shop', tables: { catalogue }, allowance: 1, authorize });
  await startHelper({ ...shared, path: '/helper', follow: [shop.url], pollMs: 250 });
  console.log(`Open ${origins[0]}/ to shop, and edit ${path} to change the catalogue.`);
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
