// [PORT=N] node server.js
// Serves the page, and passes frames between the two tabs of a room. It has no key, and no part in the computation.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { WebSocketServer } from 'ws';

/** @import { WebSocket } from 'ws' */

/** A whole run sends less than a tenth of this each way. */
const MAX_BYTES = 2 ** 19;

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** @type {Map<string, { socket: WebSocket, frames: Buffer[], peer?: WebSocket }>} The first tab of each room. */
const waiting = new Map();

/** @type {(socket: WebSocket, request: import('node:http').IncomingMessage) => void} */
function relay(socket, { url = '' }) {
  const query = new URLSearchParams(url.split('?')[1]);
  const [ours, theirs] = (query.get('role') === 'buyer' ? ['buyer', 'seller'] : ['seller', 'buyer']).map(
    (role) => `${role} ${query.get('room')}`,
  );
  const other = waiting.get(theirs);
  const tab = { socket, frames: /** @type {Buffer[]} */ ([]), peer: other?.socket };
  if (other) {
    waiting.delete(theirs);
    other.peer = socket;
    for (const frame of other.frames) socket.send(frame);
  } else {
    waiting.get(ours)?.socket.close();
    waiting.set(ours, tab);
  }

  let bytes = 0;
  socket.on('message', (/** @type {Buffer} */ frame) => {
    bytes += frame.length + 1;
    if (bytes > MAX_BYTES) socket.terminate();
    else if (tab.peer) tab.peer.send(frame);
    else tab.frames.push(frame);
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    if (waiting.get(ours) === tab) waiting.delete(ours);
    tab.peer?.close();
  });
}

const [script] = buildSync({ entryPoints: [beside('page.js')], bundle: true, format: 'esm', write: false }).outputFiles;
const server = createServer(({ url = '' }, response) => {
  const [path] = url.split('?');
  if (path === '/page.js') response.writeHead(200, { 'content-type': 'text/javascript' }).end(script.contents);
  else if (path === '/')
    response.writeHead(200, { 'content-type': 'text/html' }).end(readFileSync(beside('index.html')));
  else response.writeHead(404).end();
});
await once(server.listen(Number(process.env.PORT ?? 0), '127.0.0.1'), 'listening').catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
new WebSocketServer({ server, maxPayload: 65_536 }).on('connection', relay);
const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
console.log(`Open http://127.0.0.1:${port}/ as the buyer.`);
