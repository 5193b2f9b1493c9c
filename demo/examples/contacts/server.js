// node demo/examples/contacts/server.js [file with one member on each line] [--port N]
import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { loadVoprf, OtError } from 'helix-ot/voprf';
import { contactsOf } from './contacts.js';
import { MAX_CONTACTS, publishTags } from './discovery.js';

/** Each evaluated element lets a client test one guess. This limit is all that stops it from trying every number. */
const CONTACTS_A_DAY = 2500;
const DAY_MS = 86_400_000;
const ELEMENT_BYTES = 32;

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** @param {string} path */
async function readMembers(path) {
  const bytes = await readFile(path).catch(({ code }) => {
    throw new Error(code === 'ENOENT' ? `There is no file ${path}.` : `Cannot read ${path} (${code}).`);
  });
  if (!isUtf8(bytes))
    throw new Error(`${path} is not UTF-8 text. Save it as UTF-8, or its accented members would be missed.`);
  const { contacts: members, unclear } = contactsOf(bytes.toString());
  if (unclear.length > 0)
    throw new Error(`Line ${unclear[0].number} of ${path} is no email address, or phone number with a country code.`);
  if (members.length === 0) throw new Error(`${path} has no members. Put one on each line.`);
  return members;
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { port: { type: 'string', default: '0' } },
    allowPositionals: true,
  });
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65_535) throw new Error('--port takes a number up to 65535.');
  const members = await readMembers(positionals[0] ?? beside('members.txt'));

  const voprf = await loadVoprf({ mode: 'voprf' });
  const { secretKey, publicKey } = voprf.generateKeyPair();
  const tags = publishTags(voprf, secretKey, members);

  const bundle = await build({ entryPoints: [beside('page.js')], bundle: true, format: 'esm', write: false });
  const files = new Map([
    ['/', { type: 'text/html; charset=utf-8', body: await readFile(beside('index.html')) }],
    ['/page.js', { type: 'text/javascript', body: bundle.outputFiles[0].contents }],
    ['/directory', { type: 'application/octet-stream', body: Buffer.concat([publicKey, Buffer.from(tags.buffer)]) }],
  ]);

  /** How many contacts each address has looked up today. */
  const spent = new Map();
  setInterval(() => spent.clear(), DAY_MS).unref();

  /**
   * @param {import('node:http').IncomingMessage} request
   * @returns {Promise<[status: number, body: string | Uint8Array, type?: string]>}
   */
  async function answer(request) {
    const { method, url = '', headers, socket } = request;
    // The checks of the host and the type keep other sites, open in the same browser, from spending its allowance.
    if (!/^(localhost|127\.0\.0\.1)(:\d+)?$/.test(headers.host ?? '')) return [403, 'Open this page at localhost.'];
    const file = files.get(url.split('?')[0]);
    if (file) return [200, file.body, file.type];
    if (method !== 'POST' || url !== '/evaluate') return [404, 'Not found.'];
    if (headers['content-type'] !== 'application/octet-stream') return [415, 'Send application/octet-stream.'];

    const count = Number(headers['content-length']) / ELEMENT_BYTES;
    if (!Number.isInteger(count) || count > MAX_CONTACTS) return [400, `Send 1 to ${MAX_CONTACTS} blinded contacts.`];
    // The charge comes before the first await, so that requests sent together cannot pass the limit.
    const before = spent.get(socket.remoteAddress) ?? 0;
    if (before + count > CONTACTS_A_DAY)
      return [429, `You can look up ${CONTACTS_A_DAY - before} more contacts today.`];
    spent.set(socket.remoteAddress, before + count);

    const { evaluated, proof = new Uint8Array() } = voprf.blindEvaluate(secretKey, await buffer(request));
    return [200, Buffer.concat([proof, evaluated]), 'application/octet-stream'];
  }

  const site = createServer((request, response) =>
    answer(request).then(
      ([status, body, type = 'text/plain']) => response.writeHead(status, { 'content-type': type }).end(body),
      (error) =>
        response.writeHead(error instanceof OtError ? 400 : 500, { 'content-type': 'text/plain' }).end(error.message),
    ),
  );
  await once(site.listen(Number(values.port), '127.0.0.1'), 'listening').catch((error) => {
    throw error.code === 'EADDRINUSE' ? new Error(`Port ${values.port} is in use. Choose another with --port.`) : error;
  });
  const { port } = /** @type {import('node:net').AddressInfo} */ (site.address());
  console.log(`Open http://localhost:${port}/ to look among ${members.length} members.`);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
